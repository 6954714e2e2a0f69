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
from ..run import unwinding_on_sigterm
from .options import Parser, add_settings, path, read_settings
from .printing import note

VIEWS_CHECKED = 9
CHECKED_SIDE = 256  # in pixels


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
    with unwinding_on_sigterm():
        write_splats(output, splats, note)
    print(f"Wrote {len(splats):,} splats to {output}")
    return 0


def _lessened(splats: Splats, settings: ConvertSettings, capture: Path | None) -> Splats:
    if 0 < settings.reduce < len(splats):
        from ...splats.reduction import reduced  # a plain conversion need not wait for it

        splats = reduced(splats, settings.reduce, _cameras(capture, splats) if capture else [])
    return with_sh_degree(splats, settings.sh_degree)


def _cameras(path: Path, splats: Splats) -> list[Camera]:
    """Those of a capture that shows the splats. By any other's, the wrong ones would be dropped."""
    from ...capture.photos import load_photo  # a plain conversion need not wait for these
    from ...splats.agreement import plainly_misplaced
    from ...splats.rays import varied
    from ..capture_input import open_capture
    from ..terminal import showing_progress

    with showing_progress() as reporter:
        views = {view.camera.relative_to(splats.origin): view for view in open_capture(path, reporter).views}
    photos = [load_photo(views[camera], CHECKED_SIDE) for camera in varied(list(views), VIEWS_CHECKED)]
    checked = [photo.camera.relative_to(splats.origin) for photo in photos]
    if plainly_misplaced(splats, checked, [photo.pixels for photo in photos]):
        raise InputError(
            f"{path}: the splats do not line up with these photos. Convert a file that is still in this capture's"
            " coordinates, such as the trained PLY, or leave out --capture"
        )
    return list(views)


def _upright(splats: Splats, source: Format | None, target: Format, settings: ConvertSettings) -> Splats:
    if settings.up != "auto":
        splats = replace(splats, up=AXES[settings.up])
    # Where both files can say which way is up, a trained splat stays in its capture's coordinates.
    both_say = settings.up == settings.output_up == "auto" and source and source.states_up and target.states_up
    if both_say or settings.output_up == "keep":
        return splats
    return turned_up(splats, AXES[target.up_axis if settings.output_up == "auto" else settings.output_up])
