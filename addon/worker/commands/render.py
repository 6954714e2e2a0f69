"""`splatsmith render`."""

from argparse import Namespace

from ...jobs.events import Failure
from ...jobs.jobs import RenderJob
from ...settings import TurntableSettings
from ..run import complain, run, unwinding_on_sigterm
from ..terminal import showing_progress
from .options import Parser, add_settings, path, read_settings


def declare(parser: Parser) -> None:
    parser.add_argument("scene", type=path, metavar="SCENE")
    parser.add_argument("-o", "--output", type=path, required=True, metavar="OUT", help="A .png, .jpg or .mp4")
    parser.add_argument("--capture", type=path, help="The capture it was trained on: look from where its photos do")
    add_settings(parser, TurntableSettings)


def perform(arguments: Namespace) -> int:
    capture = arguments.capture and str(arguments.capture.absolute())
    settings = read_settings(arguments, TurntableSettings)
    job = RenderJob(str(arguments.scene.absolute()), str(arguments.output.absolute()), settings, capture)
    with unwinding_on_sigterm(), showing_progress() as reporter:
        last = run(job, reporter)
    if isinstance(last, Failure):
        return complain(last)
    print(f"Wrote {arguments.output}")
    return 0
