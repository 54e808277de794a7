"""An evaluation's tables, in the terminal and on the dashboard."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import rich.table
from rich.console import Console
from rich.text import Text

from isl_lightning.cli.dashboard import wandb_run
from isl_lightning.evaluation.report import REPORT
from isl_lightning.evaluation.tables import Table


def print_table(table: Table) -> None:
    shown = rich.table.Table(*table.columns, box=None)
    for column in shown.columns:
        column.overflow = "fold"
    for row in table.text_rows():
        shown.add_row(*map(Text, row))  # as Text, or brackets would be read as markup
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(Text(table.title), shown)


def to_dashboard(
    config: dict[str, Any],
    folder: Path,
    names: dict[str, Any],
    figures: dict[str, Any],
    tables: Sequence[Table],
) -> None:
    if config["logger"]["wandb"] is None:
        return
    import wandb

    with wandb_run(
        config["logger"]["wandb"], folder, job_type="eval", config=config, **names
    ) as run:
        media: dict[str, Any] = {
            table.name: wandb.Table(list(table.columns), [list(row) for row in table.rows])
            for table in tables
        }
        media["report"] = wandb.Html((folder / REPORT).read_text(encoding="utf-8"), inject=False)
        run.log(figures | media)
