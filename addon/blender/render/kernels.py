"""Drawing with the tile kernels, in a worker. Nothing here needs a GPU."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...formats.snapshot import write_snapshot
from ...jobs.events import Failure
from ...jobs.jobs import DrawJob
from ...splats import Floats, Splats
from ...splats.depth_map import draw_depths
from ..drawing import Gatherer, Pixels, Placed, View
from .holdouts import Holdout
from .link import connect


class KernelPainter:
    def __init__(self, device: str) -> None:
        self.gatherer = Gatherer(everything=True, upload=self._store)
        self._device, self._link = device, connect()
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
            if not last.bad_input:  # after a fatal error, a card is lost to that process
                worker.close()
            raise InputError(last.message)
        return np.asarray(np.load(output), np.float32)
