"""The entry point. It imports a command only to run it, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from isl_lightning.cli.messages import one_line_errors, show_messages


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see `{self.prog} --help`)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="isl", description="Indian Sign Language from text.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    sign = commands.add_parser("sign", help="draw the signs for a text")
    sign.add_argument("text", help="the text, in quotes")
    sign.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a .png strip, .gif or .mp4; is replaced"
    )
    sign.add_argument(
        "--model", type=Path, metavar="PATH", help="a run folder or model file (default: bundled)"
    )
    sign.add_argument("--seed", type=int, default=0, metavar="N", help="another draw of each sign")
    sign.add_argument("--smooth", action="store_true", help="dissolve between a video's signs")
    sign.add_argument("--json", action="store_true", help="print what each frame shows")
    sign.add_argument("--frames", type=Path, metavar="DIR", help="save the uncaptioned frames")

    commands.add_parser("train", help="train a model; takes Hydra overrides")
    commands.add_parser("eval", help="score a run or compare a sweep; takes Hydra overrides")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    show_messages()
    with one_line_errors():
        if arguments[:1] == ["train"]:
            from isl_lightning.cli.train import train

            train(arguments[1:])
        elif arguments[:1] == ["eval"]:
            from isl_lightning.cli.evaluate import evaluate

            evaluate(arguments[1:])
        else:
            options = _parser().parse_args(arguments)
            from isl_lightning.cli.sign import sign

            sign(options)
