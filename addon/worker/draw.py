"""The job that draws one picture for Blender's render engine."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..files import replacing
from ..formats.snapshot import read_snapshot
from ..jobs.jobs import DrawJob
from ..jobs.reporter import Reporter
from ..splats import Camera
from ..splats.transform import joined, transformed
from .importing import importing_torch

with importing_torch():
    import torch

    from ..raster import Renderer, open_device

type Layers = tuple[tuple[str, bytes], ...]  # a job's layers, in a form that can be a key


def draw(job: DrawJob, reporter: Reporter) -> dict[str, Any]:
    camera = Camera(**{**job.camera, "camera_from_world": np.array(job.camera["camera_from_world"])})
    layers = tuple((path, np.array(matrices, np.float64).tobytes()) for path, matrices in job.layers)
    depth_limit = torch.from_numpy(np.load(job.depth_limit)).to(open_device(job.device).memory)
    picture = _renderer(layers, job.device).render(camera, job.near, depth_limit)
    with replacing(Path(job.output)) as stream:
        np.save(stream, torch.dstack(list(picture)).cpu().numpy())
    return {}


@lru_cache(maxsize=1)
def _renderer(layers: Layers, device: str) -> Renderer:
    parts = []
    for path, matrices in layers:
        splats = replace(read_snapshot(Path(path)), origin=np.zeros(3))  # in Blender, the object says where it is
        parts += [transformed(splats, matrix) for matrix in np.frombuffer(matrices).reshape(-1, 4, 4)]
    return Renderer(joined(parts), open_device(device))
