"""`splatsmith convert`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...formats.any_format import read_splats, write_splats
from ...formats.axes import AXES, turned_up
from ...formats.table import Format, format_named, format_of
from ...settings import ConvertSettings
from ...splats import Camera, Splats
from ...splats.subsets import with_sh_degree
from .options import Parser, add_settings, path, read_settings
from .printing import note


def declare(parser: Parser) -> None:
    parser.add_argument("source", type=path, metavar="IN")
    parser.add_argument("output", type=path, metavar="OUT", help="Its suffix chooses the format")
    add_settings(parser, ConvertSettings)
    parser.add_argument("--capture", type=path, help="The capture it was trained on: reduce by what its photos see")


def perform(arguments: Namespace) -> int:
    source, output, settings = arguments.source, arguments.output, read_settings(arguments, ConvertSettings)
    target = format_named(output)
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name a file to write")
    if output.exists() and source.exists() and output.samefile(source):
        raise InputError(f"{output}: is the input; converting keeps only the splat properties, so name another file")
    if arguments.capture and not settings.reduce:
        raise InputError("--capture is only of use with --reduce")

    splats = _lessened(read_splats(source, note), settings, arguments.capture)
    splats = _upright(splats, format_of(source), target, settings)
    write_splats(output, splats, note)
    print(f"Wrote {len(splats):,} splats to {output}")
    return 0


def _lessened(splats: Splats, settings: ConvertSettings, capture: Path | None) -> Splats:
    if 0 < settings.reduce < len(splats):
        from ...splats.reduction import reduced  # a plain conversion need not wait for it

        cameras = [camera.relative_to(splats.origin) for camera in _cameras(capture)] if capture else []
        splats = reduced(splats, settings.reduce, cameras)
    return with_sh_degree(splats, settings.sh_degree)


def _cameras(path: Path) -> list[Camera]:
    from ..capture_input import open_capture  # a plain conversion need not wait for these
    from ..terminal import showing_progress

    with showing_progress() as reporter:
        return [view.camera for view in open_capture(path, reporter).views]


def _upright(splats: Splats, source: Format | None, target: Format, settings: ConvertSettings) -> Splats:
    if settings.up != "auto":
        splats = replace(splats, up=AXES[settings.up])
    # Where both files can say which way is up, a trained splat stays in its capture's coordinates.
    both_say = settings.up == settings.output_up == "auto" and source and source.states_up and target.states_up
    if both_say or settings.output_up == "keep":
        return splats
    return turned_up(splats, AXES[target.up_axis if settings.output_up == "auto" else settings.output_up])
