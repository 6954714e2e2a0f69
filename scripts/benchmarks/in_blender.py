"""What the parts that run in Blender share."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import bpy
import gpu

import splatsmith

from .bench import Bench, Skipped
from .clock import Step, Timing, timed

OURS = bpy.ops.splatsmith


def need_blenders_splats() -> None:
    if bpy.app.version < (5, 3):
        raise Skipped("Blender has splats of its own only from 5.3 on")


@contextmanager
def addon(bench: Bench) -> Iterator[None]:
    """Registered in an empty file, and leaving nothing in the user's folders."""
    bench.results.add("machine", "Blender", description=f"{bpy.app.version_string} on {os.cpu_count()} threads")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SPLATSMITH_HOME"] = home
        splatsmith.register()
        try:
            yield
        finally:
            splatsmith.unregister()


def start_gpu(bench: Bench) -> None:
    gpu.init()
    bench.results.add("machine", "GPU", description=f"{gpu.platform.backend_type_get()}, {gpu.platform.renderer_get()}")


def clicked(operator: Callable[..., object], **properties: object) -> Step:
    """With its undo step."""
    return partial(operator, "EXEC_DEFAULT", True, **properties)


def operator_timing(bench: Bench, work: Step, *preparations: Step | None) -> Timing:
    """From the call until the scene has been evaluated again, each time in a new file. Drawing is not included."""

    def once() -> Timing:
        bpy.ops.wm.read_homefile(use_empty=True)
        for prepare in filter(None, preparations):
            prepare()
        bpy.ops.ed.undo_push()
        bpy.context.view_layer.update()
        return timed(lambda: (work(), bpy.context.view_layer.update()))

    return min(once() for _ in range(bench.options.repeats))
