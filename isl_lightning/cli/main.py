"""The entry point. It imports a command only to run it, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from isl_lightning.cli.messages import one_line_errors, show_messages

# Each command is the function of that name in the module of that name.
_HYDRA_COMMANDS = {
    "train": ("train", "train a model"),
    "eval": ("evaluate", "score a run or compare a sweep"),
    "extract": ("extract", "save the landmarks of a set of videos"),
}
_CAMERA = "a camera's number, or a video file to play in its place"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see `{self.prog} --help`)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="isl", description="Indian Sign Language, from text and to text.")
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

    recognize = commands.add_parser("recognize", help="read the signs in a video, image or camera")
    source = recognize.add_mutually_exclusive_group(required=True)
    source.add_argument("input", nargs="?", type=Path, metavar="FILE", help="a video or an image")
    source.add_argument("--camera", type=_camera, metavar="N", help=_CAMERA)
    recognize.add_argument(
        "--model",
        metavar="PATH",
        help="a run folder, a model file, or the bundled words or alphabet",
    )
    recognize.add_argument("--json", action="store_true", help="print the signs as JSON")
    recognize.add_argument("--speak", action="store_true", help="say each sign aloud")
    recognize.add_argument("--wav", type=Path, metavar="FILE", help="save the speech; is replaced")
    recognize.add_argument("--voice", type=Path, metavar="FILE", help="a Piper voice (.onnx)")

    record = commands.add_parser("record", help="film your own takes of a sign")
    record.add_argument("label", help="what the sign means, in quotes")
    record.add_argument("--signer", required=True, metavar="NAME", help="who is signing")
    record.add_argument("--to", required=True, type=Path, metavar="DIR", help="the data's folder")
    record.add_argument("--camera", type=_camera, default=0, metavar="N", help=_CAMERA)
    for flag, kind, default, text in (
        ("--takes", _between(int, 1, 1000), 5, "how many to film"),
        ("--seconds", _between(float, 0.2, 100), 3, "the length of each"),
        ("--countdown", _between(float, 0, 60), 3, "seconds before each"),
    ):
        record.add_argument(
            flag, type=kind, default=default, metavar="N", help=f"{text} ({default})"
        )

    app = commands.add_parser("app", help="serve a web page for both directions, to this machine")
    app.add_argument(
        "--model",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a generator or a recogniser to show in place of the bundled one; may be repeated",
    )
    app.add_argument(
        "--port", type=_between(int, 1, 65535), metavar="N", help="(7860, or the next free one)"
    )

    for name, (_, text) in _HYDRA_COMMANDS.items():
        commands.add_parser(name, help=f"{text}; takes Hydra overrides")
    return parser


def _camera(text: str) -> int | Path:
    return int(text) if text.isdecimal() and len(text) < 5 else Path(text)


def _between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return kind(text)

    return number


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    show_messages()
    with one_line_errors():
        given: object
        if arguments and arguments[0] in _HYDRA_COMMANDS:
            name, given = _HYDRA_COMMANDS[arguments[0]][0], arguments[1:]
        else:
            given = _parser().parse_args(arguments)
            name = given.command
        getattr(import_module(f"isl_lightning.cli.{name}"), name)(given)
