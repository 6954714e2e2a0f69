"""Measuring one step of a job, from inside its Blender."""

import gc
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import bpy
import numpy as np
import psutil

from splatsmith.addon.blender import indicator
from splatsmith.addon.blender.drawing import Picture, Renderer, UploadedSplats

from ..clock import cpu_seconds_of

type Census = dict[str, int]

MARK = "scale: "  # starts a job's lines among Blender's


@contextmanager
def step(name: str, blocks_interface: bool = True) -> Iterator[list[Census]]:
    """Lasts until the scene has been evaluated again. Add a `census` to the list halfway, and one at the end."""
    bpy.context.view_layer.update()
    print(f"\n{MARK}{{}}", flush=True)
    held: list[Census] = []
    before, moments = cpu_seconds_of(_processes()), [time.perf_counter()]
    with patch.object(indicator, "show", lambda _: moments.append(time.perf_counter())):
        yield held
        bpy.context.view_layer.update()
    moments.append(time.perf_counter())
    user, system = np.subtract(cpu_seconds_of(_processes()), before)
    figures = {
        "step": name,
        "seconds": moments[-1] - moments[0],
        "cpu_seconds": user + system,
        "user_seconds": user,
        "peak_GB": sum(each.memory_info().rss for each in _processes()) / 1e9,
        "still_seconds": np.diff(moments).max() if blocks_interface else None,
        "held": held,
    }
    print(f"\n{MARK}{json.dumps(figures)}", flush=True)


def census() -> Census:
    """All that could leak. The collector is not run, since an artist's Blender would not run it either."""
    blender, *workers = processes = _processes()
    return {
        "Blender, MB": blender.memory_info().rss // 10**6,
        "Workers, MB": sum(each.memory_info().rss for each in workers) // 10**6,
        "GPU objects": sum(type(each) in (Picture, Renderer, UploadedSplats) for each in gc.get_objects()),
        "Datablocks": len(bpy.data.user_map()),
        "Handles": sum(getattr(each, "num_handles" if psutil.WINDOWS else "num_fds")() for each in processes),
        "Threads": sum(each.num_threads() for each in processes),
        "Scratch files": sum(1 for _ in Path(bpy.app.tempdir).rglob("*"))
        + len(list(Path(tempfile.gettempdir()).iterdir())),
    }


def _processes() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]
