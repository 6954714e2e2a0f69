"""The `splatsmith` command: its grammar and exit status. What each command does is in commands.py."""

import argparse
import signal
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..errors import InputError
from ..settings import Setting, Settings, TrainSettings, TurntableSettings
from .run import complain, failure


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_settings(parser: Parser, group: type[Settings], only: Collection[str] = ()) -> None:
    for name, setting in group.declared():
        if name in only or not only:
            parser.add_argument(flag(name), default=setting.default, **_flag_options(setting))


def _flag_options(setting: Setting) -> dict[str, Any]:
    help_text = setting.help.replace("%", "%%")
    if isinstance(setting.default, bool):
        return {"action": argparse.BooleanOptionalAction if setting.default else "store_true", "help": help_text}
    values = {"choices": list(setting.choices)} if setting.choices else {"metavar": "N"}
    return {"type": type(setting.default), "help": f"{help_text} (default: %(default)s)", **values}


def _path(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def make_parser() -> Parser:
    parser = Parser(prog="splatsmith", description="Train, render and convert 3D Gaussian splats.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> Parser:
        return commands.add_parser(name, help=summary, description=summary)

    train = command("train", "Train a capture into a splat file")
    train.add_argument("capture", type=_path, metavar="INPUT", help="A capture's folder, or any file of its model")
    train.add_argument("-o", "--output", type=_path, required=True, metavar="SCENE.ply", help="The file to write")
    add_settings(train, TrainSettings)
    train.add_argument("--resume", action="store_true", help="Go on from the checkpoint beside the output")
    train.add_argument("--json", action="store_true", help="Print events as JSON lines, in place of a progress bar")

    render = command("render", "Render a still of a splat file, or a video of one turn around it")
    render.add_argument("scene", type=_path, metavar="SCENE.ply")
    render.add_argument("-o", "--output", type=_path, required=True, metavar="OUT", help="A .png, .jpg or .mp4")
    render.add_argument("--capture", type=_path, help="The capture it was trained on: look from where its photos do")
    add_settings(render, TurntableSettings)

    convert = command("convert", "Rewrite a splat file as a standard PLY")
    convert.add_argument("source", type=_path, metavar="IN")
    convert.add_argument("output", type=_path, metavar="OUT")

    info = command("info", "Describe a splat file or a capture")
    info.add_argument("path", type=_path, metavar="FILE|CAPTURE")

    score = command("eval", "Score a splat file on a capture's held-out photos")
    score.add_argument("scene", type=_path, metavar="SCENE.ply")
    score.add_argument("capture", type=_path, metavar="CAPTURE")
    score.add_argument("--lpips", action="store_true", help="Also give LPIPS; needs the [lpips] extra")
    add_settings(score, TrainSettings, only=("max_size", "device"))

    for reporting in (info, score):
        reporting.add_argument("--json", action="store_true", help="Print one JSON object")

    command("doctor", "List the packages, and test each device")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status: 0, 2 for bad input, 128 plus the signal's number if stopped, 1 for any other failure."""
    try:
        arguments = make_parser().parse_args(argv)
        from .commands import COMMANDS  # --help needs none of their libraries

        return COMMANDS[arguments.command](arguments)
    except SystemExit:  # argparse, after --help
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        return complain(failure(error))
