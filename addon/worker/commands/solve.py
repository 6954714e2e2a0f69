"""`splatsmith solve`."""

from argparse import Namespace

from ...capture.solving import find_source
from ...errors import InputError
from ..capture_input import solve_capture, solved_folder
from ..terminal import showing_progress
from .options import Parser, path
from .printing import note


def declare(parser: Parser) -> None:
    parser.add_argument("input", type=path, metavar="INPUT", help="A folder of photos, any photo in it, or a video")
    parser.add_argument(
        "-o", "--output", type=path, metavar="FOLDER", help="A new or empty folder (default: where train looks for it)"
    )


def perform(arguments: Namespace) -> int:
    source = find_source(arguments.input)
    if not source:
        cause = "holds no photos and no video" if arguments.input.exists() else "does not exist"
        raise InputError(f"{arguments.input}: {cause}")
    folder = arguments.output.absolute() if arguments.output else solved_folder(source)
    with showing_progress() as reporter:
        capture = solve_capture(source, reporter, folder)
    for message in capture.notes:
        note(message)
    print(f"{len(capture.views):,} photos and {len(capture.seed_positions):,} points are in {folder}")
    return 0
