"""Reading a model and undistorting lenses with pycolmap, in a process of its own that colmap_client.py starts."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pycolmap

from .warps import NODES, LensWarp

MOST_MEMORY = 3 << 30
CAMERA_HEADER_BYTES = 24


def poses(suffix: str) -> dict[str, Any]:
    """The lenses and poses of the model in the working folder, or which file is at fault."""
    images = Path(f"images{suffix}")
    contents = images.read_bytes()
    # pycolmap's errors name no file, so the cameras are read alone first.
    for stem, content in ("cameras", Path(f"points3D{suffix}").read_bytes()), ("images", contents):
        images.write_bytes(content)
        try:
            model = pycolmap.Reconstruction(".")
        except (IndexError, MemoryError, RuntimeError, ValueError) as error:
            return {"fault": stem, "cause": re.sub(r"^\[.*?\] *", "", str(error)).strip()}
        size = 8 + sum(CAMERA_HEADER_BYTES + camera.params.nbytes for camera in model.cameras.values())
        if not model.cameras or (suffix == ".bin" and size != Path("cameras.bin").stat().st_size):
            return {"fault": "cameras", "cause": "cameras are missing from it"}
    placed = []
    for image in model.images.values():
        pose, camera = image.cam_from_world(), image.camera
        pose.rotation.normalize()
        lens = [camera.model.name, camera.width, camera.height, camera.params.tolist()]
        turns = np.isclose(pose.rotation.norm(), 1)  # a quaternion of zeros would pass for no rotation
        placed.append([int(image.name), lens, pose.matrix().tolist() if turns else None])
    return {"placed": placed}


def undistort(lenses: list[Any]) -> list[Any]:
    """For each lens and photo size, COLMAP's choice of pinhole and its warp; None if there is none."""
    nodes = np.stack(np.meshgrid(NODES, NODES), -1).reshape(-1, 2) / 2 + 0.5
    answers: list[Any] = []
    for (model, width, height, parameters), size in lenses:
        lens, rescaled = (pycolmap.Camera(model=model, width=width, height=height, params=parameters) for _ in range(2))
        rescaled.rescale(*size)
        pinhole = pycolmap.undistort_camera(pycolmap.UndistortCameraOptions(), rescaled)
        pixels = np.c_[nodes * (pinhole.width, pinhole.height), np.ones(len(nodes))]
        rays = pixels @ np.linalg.inv(pinhole.calibration_matrix()).T
        # Through the lens as it was solved, since rescaling one with a single focal length averages the two axes.
        samples = (lens.img_from_cam(rays) / (width, height)).T.reshape(2, len(NODES), len(NODES))
        if np.isfinite(samples).all():
            coefficients = LensWarp.through(samples).coefficients
            answers.append([pinhole.width, pinhole.height, pinhole.params.tolist(), coefficients.tolist()])
        else:
            answers.append(None)
    return answers


def main() -> None:
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    task, argument = json.load(sys.stdin)
    answer = poses(argument) if task == "poses" else undistort(argument)
    Path("answer.json").write_text(json.dumps(answer))  # not stdout, where native code may print
