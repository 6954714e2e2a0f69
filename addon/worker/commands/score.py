"""`splatsmith eval`."""

from argparse import Namespace

from ...formats.any_format import read_splats
from ...settings import TrainSettings
from ..capture_input import open_capture
from ..importing import importing_torch
from ..terminal import showing_progress
from .options import Parser, add_settings, path, read_settings
from .printing import add_json_flag, note, print_facts


def declare(parser: Parser) -> None:
    parser.add_argument("scene", type=path, metavar="SCENE")
    parser.add_argument("capture", type=path, metavar="CAPTURE")
    parser.add_argument("--lpips", action="store_true", help="Also give LPIPS; needs the [lpips] extra")
    add_settings(parser, TrainSettings, only=("max_size", "device"))
    add_json_flag(parser)


def perform(arguments: Namespace) -> int:
    settings, splats = read_settings(arguments, TrainSettings), read_splats(arguments.scene, note)
    with showing_progress() as reporter:
        capture = open_capture(arguments.capture, reporter)
    for text in capture.notes:
        note(text)
    with importing_torch():
        from ...raster import open_device
        from ...training import evaluate

    result = evaluate(splats, capture, open_device(settings.device, note), settings.max_size, arguments.lpips)
    print_facts({name: value for name, value in vars(result).items() if value is not None}, arguments.json)
    return 0
