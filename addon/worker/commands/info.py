"""`splatsmith info`."""

from argparse import Namespace
from collections import Counter
from typing import Any

from ...capture import Capture, read_capture
from ...formats.table import is_splat_file, read_splats
from ...splats import Splats
from .options import Parser, path
from .printing import add_json_flag, note, print_facts


def declare(parser: Parser) -> None:
    parser.add_argument("path", type=path, metavar="FILE|CAPTURE")
    add_json_flag(parser)


def perform(arguments: Namespace) -> int:
    if is_splat_file(arguments.path):
        facts = describe_splats(read_splats(arguments.path, note))
    else:
        facts = describe_capture(read_capture(arguments.path))
    print_facts(facts, arguments.json)
    return 0


def describe_splats(splats: Splats) -> dict[str, Any]:
    facts: dict[str, Any] = {"splats": len(splats), "sh_degree": splats.sh_degree, "antialiased": splats.antialiased}
    if len(splats):
        facts["minimum"] = (splats.positions.min(0) + splats.origin).round(6).tolist()
        facts["maximum"] = (splats.positions.max(0) + splats.origin).round(6).tolist()
    return facts


def describe_capture(capture: Capture) -> dict[str, Any]:
    sizes = Counter(f"{view.camera.width}x{view.camera.height}" for view in capture.views)
    return {
        "source": str(capture.source),
        "photos": len(capture.views),
        "commonest_size": sizes.most_common(1)[0][0],
        "seed_points": len(capture.seed_positions),
        "extent": capture.extent,
        **({"notes": " ".join(capture.notes)} if capture.notes else {}),
    }
