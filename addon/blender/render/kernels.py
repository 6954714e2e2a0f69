"""Drawing with the tile kernels, in a worker. Nothing here needs a GPU."""

import hashlib
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path

import bpy
import numpy as np

from ...errors import InputError
from ...formats.snapshot import write_snapshot
from ...jobs import runtime
from ...jobs.client import Worker
from ...jobs.events import Failure
from ...jobs.jobs import DrawJob
from ...splats import Floats, Splats
from ...splats.depth_map import draw_depths
from .. import preferences
from ..drawing import Gatherer, Pixels, Placed, View
from .holdouts import Holdout


class Link:
    """A worker and the folder it shares with us. Not the training worker, which may be busy."""

    def __init__(self, python: Path) -> None:
        self.python, self.worker = python, Worker(python, warm=True)
        self._folder = tempfile.TemporaryDirectory(dir=bpy.app.tempdir or None, ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)

    def close(self) -> None:
        self.worker.close()
        self._folder.cleanup()


_link: Link | None = None  # it outlives the engine, which Blender makes anew for each frame


def _connect() -> Link:
    global _link
    python = runtime.find_python(preferences.chosen_python())
    if python is None:
        raise InputError("The tile kernels need the runtime. Press Install Runtime in the Splats tab, or draw with GPU")
    if not (_link and _link.worker.alive and _link.python == python and _link.folder.exists()):
        release()
        _link = Link(python)
    return _link


def release() -> None:
    global _link
    if _link:
        _link.close()
    _link = None


def register() -> None:
    """The worker starts with the first frame that needs it."""


unregister = release


class KernelPainter:
    def __init__(self, device: str) -> None:
        self.gatherer = Gatherer(everything=True, upload=self._store)
        self._device, self._link = device, _connect()
        self._placed: Sequence[Placed[Path]] = ()
        self._holdouts: Sequence[Holdout] = ()

    def _store(self, splats: Splats, _selected: Floats | None) -> Path:
        """Named by content, so that splats which have not changed are neither written nor loaded again."""
        digest = hashlib.sha256()
        for member in fields(splats):
            digest.update(np.ascontiguousarray(getattr(splats, member.name)).data)
        path = self._link.folder / f"{digest.hexdigest()[:32]}.npz"
        if not path.exists():
            write_snapshot(path, splats)
        return path

    def stage(self, placed: Sequence[Placed[Path]], holdouts: Sequence[Holdout]) -> None:
        self._placed, self._holdouts = placed, holdouts
        for unused in set(self._link.folder.glob("*.npz")) - {each.splats for each in placed}:
            unused.unlink()

    def paint(self, view: View, holdout_view: View) -> Pixels:
        camera = view.camera
        planes = np.zeros((camera.height, camera.width, 5), np.float32)
        if self._placed:
            planes = self._ask_worker(view, self._depth_limit(holdout_view))
        left, top, width, height = view.border or (0, 0, *view.size)
        planes = planes[top : top + height, left : left + width]
        return Pixels.of_premultiplied(planes[..., :4], planes[..., 4])

    def end_frame(self) -> None:
        self._holdouts = ()

    def _depth_limit(self, view: View) -> Floats:
        camera = view.camera
        depths = np.full((camera.height, camera.width), view.far, np.float32)
        for mesh in self._holdouts:
            for matrix in camera.camera_from_world @ mesh.places_in(view):
                vertices = mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3]
                draw_depths(depths, vertices[mesh.triangles], camera, view.near)
        return depths

    def _ask_worker(self, view: View, depth_limit: Floats) -> Floats:
        worker, limit, output = self._link.worker, self._link.folder / "limit.npy", self._link.folder / "picture.npy"
        np.save(limit, depth_limit)
        layers = [(str(each.splats), each.world_from_object.tolist()) for each in self._placed]
        camera = {**asdict(view.camera), "camera_from_world": view.camera.camera_from_world.tolist()}
        worker.submit(DrawJob(layers, camera, view.near, str(limit), str(output), self._device))
        *_, last = worker.events()
        if isinstance(last, Failure):
            raise InputError(last.message)
        return np.asarray(np.load(output), np.float32)
