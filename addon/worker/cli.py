"""The `splatsmith` command: which commands there are, and the exit status."""

import importlib
import io
import signal
import sys
from collections.abc import Sequence

from ..jobs import watchdog
from .commands.options import Parser
from .run import complain, failure

# A command's name -> its module in commands/, and its summary.
COMMANDS = {
    "train": ("train", "Train a capture, photos or a video into a splat file"),
    "solve": ("solve", "Find the camera poses of photos or a video"),
    "render": ("render", "Render a still of a splat file, or a video of one turn around it"),
    "convert": ("convert", "Write a splat file in another format"),
    "info": ("info", "Describe a splat file or a capture"),
    "eval": ("score", "Score a splat file on a capture's held-out photos"),
    "doctor": ("doctor", "List the packages, and test each device"),
    "install-runtime": ("install_runtime", "Install what training needs, for the add-on"),
}


def make_parser(chosen: str) -> Parser:
    """Only the chosen command gets its arguments, so that no command waits for another's libraries."""
    parser = Parser(prog="splatsmith", description="Train, render and convert 3D Gaussian splats.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f".commands.{module_name}", __package__)
            module.declare(command)
            command.set_defaults(perform=module.perform)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status: 0, 2 for bad input, 128 plus the signal's number if stopped, 1 for any other failure."""
    words = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the code page lacks must not fail a command
    watchdog.stop_with_parent()
    try:
        arguments = make_parser(words[0] if words else "").parse_args(words)
        return int(arguments.perform(arguments))
    except SystemExit as ending:  # after --help, or SIGTERM
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        return complain(failure(error))
