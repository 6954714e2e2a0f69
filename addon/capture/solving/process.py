"""The solver's own process, since pycolmap clashes with torch and Blender. client.py is the other end.

It works in the scratch folder, by plain relative names. Each line that it prints waits for a line in reply.
"""

import errno
import json
import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import pycolmap

from ...launch import take_pipes
from .checks import agreement, is_usable, lacks_parallax
from .links import LEAST_MATCHES, Links
from .mapping import place
from .progress import Report
from .refining import refine
from .scratch import Subject, array_file, save_array

HERE = Path()
REPORT_SECONDS = 0.1


class Line:
    """To the parent. The process ends as soon as the parent does, however that comes about."""

    def __init__(self) -> None:
        self._in, self._out = take_pipes()
        self.received: SimpleQueue[Any] = SimpleQueue()
        self._reported = 0.0
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            for line in self._in:
                self.received.put(json.loads(line))
        finally:
            os._exit(1)

    def send(self, kind: str, content: object) -> Any:
        print(json.dumps([kind, content]), file=self._out, flush=True)
        return self.received.get()

    def report(self, stage: str, done: int, total: int) -> None:
        if done in (0, total) or time.monotonic() > self._reported + REPORT_SECONDS:
            self.send("progress", (stage, done, total))
            self._reported = time.monotonic()


def find_features(photo: int, extractor: pycolmap.FeatureExtractor) -> None:
    keypoints, descriptors = extractor.extract_from_uint8_array(np.load(array_file(HERE, photo, "pixels")))
    save_array(HERE, photo, "keypoints", pycolmap.keypoints_to_matrix(keypoints)[:, :2].astype(np.float64))
    save_array(HERE, photo, "descriptors", descriptors.data.reshape(-1, 128))


def solve(subjects: Sequence[Subject], report: Report) -> dict[str, Any]:
    """Writes the model into the folder "model", or answers with a "fault"."""
    report("Comparing photos", 0, 1)  # long for thousands of them, and the client cancels only from a report
    counts = [len(np.load(array_file(HERE, photo, "keypoints"))) for photo in range(len(subjects))]
    if sorted(counts)[-3] < LEAST_MATCHES:
        return {"fault": "detail"}
    links = Links(subjects, HERE, report)
    links.find()
    if lacks_parallax(links, share=0.9):
        return {"fault": "parallax"}
    model = place(links, report)
    if is_usable(model, len(subjects)):
        model = refine(model, links, report)
    if not is_usable(model, len(subjects)):
        return {"fault": "parallax" if lacks_parallax(links, share=0.5) else "overlap"}
    _write(_at_full_size(model, links), [subject.name for subject in subjects])
    return {"agreement": agreement(model, links)}


def _at_full_size(model: pycolmap.Reconstruction, links: Links) -> pycolmap.Reconstruction:
    """With the photos' own names, sizes and colours, and numbered from 1 as is usual."""
    full, colours = pycolmap.Reconstruction(), {}
    for photo in sorted(model.reg_image_ids()):
        subject, image = links.subjects[photo], model.image(photo)
        scale, lens = np.divide(subject.size, subject.working_size), subject.lens + 1
        if not full.exists_camera(lens):
            focal, x, y, *radial = model.camera(subject.lens).params
            kind = "OPENCV" if radial else "PINHOLE"
            camera = pycolmap.Camera.create_from_model_name(lens, kind, focal, *subject.size)
            camera.params = [*focal * scale, *(x, y) * scale, *radial, 0, 0, 0][: len(camera.params)]
            full.add_camera_with_trivial_rig(camera)
        name: Any = os.fsencode(subject.name)  # as bytes, since a file's name need not be valid text
        named = pycolmap.Image(name, links.keypoints[photo] * scale, lens, photo + 1)
        full.add_image_with_trivial_frame(named, image.cam_from_world())
        colours[photo] = np.load(array_file(HERE, photo, "colours"))
    for point in model.points3D.values():
        seen = [(element.image_id, element.point2D_idx) for element in point.track.elements]
        track = pycolmap.Track([pycolmap.TrackElement(photo + 1, feature) for photo, feature in seen])
        full.add_point3D(point.xyz, track, colours[seen[0][0]][seen[0][1]])
    full.update_point_3d_errors()
    return full


def _write(model: pycolmap.Reconstruction, names: Sequence[str]) -> None:
    """COLMAP says nothing when the disk fills, so what it wrote is measured against its binary format."""
    Path("model").mkdir()
    model.write("model")
    sizes = {
        "cameras": sum(24 + camera.params.nbytes for camera in model.cameras.values()),
        "rigs": 16 * model.num_rigs(),
        "frames": 84 * model.num_frames(),
        "images": sum(
            73 + len(os.fsencode(names[number - 1])) + 24 * image.num_points2D()
            for number, image in model.images.items()
        ),
        "points3D": 51 * model.num_points3D() + 8 * model.compute_num_observations(),
    }
    if any(Path("model", f"{stem}.bin").stat().st_size < 8 + size for stem, size in sizes.items()):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def main() -> None:
    line = Line()
    pycolmap.logging.logtostderr = True  # or it leaves files in the system's temporary folder
    pycolmap.logging.minloglevel = int(pycolmap.logging.Level.WARNING)
    options = pycolmap.FeatureExtractionOptions()
    options.sift.first_octave, options.sift.num_octaves = 0, 5  # small photos come enlarged already
    options.sift.max_num_orientations = 1  # a second one mostly repeats the point
    extractor = pycolmap.FeatureExtractor.create(options, pycolmap.Device.cpu)
    task, argument = line.received.get()
    try:
        while task == "features":
            find_features(argument, extractor)
            task, argument = line.send("answer", None)
        line.send("answer", solve([Subject(**values) for values in argument], line.report))
    except OSError as error:
        line.send("disk", error.errno)
