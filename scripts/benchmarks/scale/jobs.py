"""The jobs, and the entry of the process that does one of them in the current folder."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import bpy

import splatsmith

from . import captures, splats


@dataclass(frozen=True)
class Job:
    work: Callable[[int], None]
    usual_size: int = 1_000_000
    unit: str = "splats"


EDITS = "Apply Crop", "Apply Transform", "Delete half", "Remove Floaters", "Reduce to half"
JOBS = {
    "import": Job(splats.import_ply),
    "viewport": Job(splats.draw),
    **{f"still, {method}": Job(partial(splats.render_still, method)) for method in ("gpu", "kernels")},
    **{name: Job(partial(splats.edit, name)) for name in EDITS},
    "save": Job(splats.save),
    **{f"export {suffix}": Job(partial(splats.export, suffix)) for suffix in ("ply", "spz", "sog")},
    **{f"shot, {method}": Job(partial(splats.render_shot, method), 50, "frames") for method in ("gpu", "kernels")},
    "photos": Job(captures.many_photos, 300, "photos"),
    "full photos": Job(captures.many_full_photos, 300, "photos"),
    "pixels": Job(captures.large_photos, 4_800_000, "pixels"),
    "rounds": Job(captures.rounds, 4, "rounds"),
}


def main() -> None:
    name, size = sys.argv[1:]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    try:
        JOBS[name].work(int(size))
    finally:
        splatsmith.unregister()
