"""`splatsmith info`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ...capture import Capture
from ...capture.assessment import assess
from ...capture.photo_files import commonest_size
from ...capture.reading import some_names
from ...capture.video import read_footage
from ...formats.any_format import read_splats
from ...formats.table import is_splat_file
from ...jobs.reporter import Reporter
from ...settings import TrainSettings
from ...splats import Splats
from ..capture_input import is_solved, open_capture, unposed_source
from .options import Parser, add_settings, path, read_settings
from .printing import add_json_flag, note, print_facts


def declare(parser: Parser) -> None:
    parser.add_argument("path", type=path, metavar="FILE|CAPTURE")
    add_settings(parser, TrainSettings, only=["max_size"])
    add_json_flag(parser)


def perform(arguments: Namespace) -> int:
    facts = describe(arguments.path, read_settings(arguments, TrainSettings).max_size)
    if arguments.json:
        print_facts(facts, as_json=True)
        return 0
    warnings = facts.pop("warnings", [])
    for name in facts.keys() & {"unplaced", "blurred", "little_overlap"}:
        facts[name] = some_names(facts[name]) or "none"
    print_facts(facts, as_json=False)
    for warning in warnings:
        print(f"warning: {warning}")
    return 0


def describe(picked: Path, max_size: int) -> dict[str, Any]:
    if is_splat_file(picked):
        return describe_splats(read_splats(picked, note))
    source = unposed_source(picked)
    if not source or is_solved(source):
        return describe_capture(open_capture(picked, Reporter(lambda event: None)), max_size)
    facts = describe_photos(source.photos) if source.photos else describe_video(source.path)
    return {"source": str(source.path), **facts, "poses": "not solved yet; training solves them first"}


def describe_splats(splats: Splats) -> dict[str, Any]:
    facts: dict[str, Any] = {"splats": len(splats), "sh_degree": splats.sh_degree, "antialiased": splats.antialiased}
    if len(splats):
        facts["minimum"] = (splats.positions.min(0) + splats.origin).round(6).tolist()
        facts["maximum"] = (splats.positions.max(0) + splats.origin).round(6).tolist()
    return facts


def describe_capture(capture: Capture, max_size: int) -> dict[str, Any]:
    assessment = assess(capture, max_size)
    return {
        "source": str(capture.source),
        **assessment.facts,
        "extent": capture.extent,
        **({"notes": " ".join(capture.notes)} if capture.notes else {}),
        "warnings": assessment.warnings,
    }


def describe_video(video: Path) -> dict[str, Any]:
    footage = read_footage(video)
    return {
        "frames": footage.frames,
        "seconds": round(footage.seconds, 2),
        "size": "{}x{}".format(*footage.size),
        "codec": footage.codec,
        "dynamic_range": footage.hdr or "SDR",
    }


def describe_photos(photos: tuple[Path, ...]) -> dict[str, Any]:
    return {"photos": len(photos), "commonest_size": commonest_size(photos)}
