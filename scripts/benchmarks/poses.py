"""The time to solve a capture's photos, beside pycolmap's default pipeline, and the poses beside the capture's own.

The command and the pipeline are whole processes, and the operator lasts until the cameras are in the scene. The pose
errors are medians, after the similarity that best aligns the cameras; positions are in parts of the cameras' radius.
"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from splatsmith.addon.capture import Capture, read_capture

from .bench import Bench, Skipped
from .clock import timed
from .in_blender import OURS, addon, clicked
from .processes import SPLATSMITH, run

DEFAULT_PIPELINE = """
import pycolmap
pycolmap.logging.logtostderr, pycolmap.logging.minloglevel = True, 2
pycolmap.extract_features("database.db", "images")
pycolmap.match_exhaustive("database.db")
pycolmap.incremental_mapping("database.db", "images", "sparse")
"""


def pose_errors(solved: Capture, reference: Capture) -> tuple[float, float]:
    """Of position, and of rotation in degrees."""
    known = {view.photo.resolve(): view.camera for view in reference.views}
    pairs = [(view.camera, known[view.photo.resolve()]) for view in solved.views if view.photo.resolve() in known]
    positions = np.array([[camera.position for camera in pair] for pair in pairs])
    ours, theirs = (positions - positions.mean(0)).swapaxes(0, 1)
    left, sizes, right = np.linalg.svd(theirs.T @ ours)
    signs = np.array([1, 1, np.linalg.det(left @ right)])
    turn, scale = left * signs @ right, sizes @ signs / (ours**2).sum()
    misses = np.linalg.norm(scale * ours @ turn.T - theirs, axis=1) / np.linalg.norm(theirs, axis=1).max()
    traces = [np.trace(a.camera_from_world[:3, :3] @ turn.T @ b.camera_from_world[:3, :3].T) for a, b in pairs]
    return float(np.median(misses)), float(np.degrees(np.arccos(np.clip((np.median(traces) - 1) / 2, -1, 1))))


def poses(bench: Bench) -> None:
    photos = Path(bench.options.capture, "images")
    if not photos.is_dir():
        raise Skipped(f"{photos} is not a folder")
    with tempfile.TemporaryDirectory() as name:
        solved, theirs = Path(name, "ours"), Path(name, "theirs")
        ours = timed(partial(run, [*SPLATSMITH, "solve", photos, "--output", solved]))
        theirs.mkdir()
        (theirs / "images").symlink_to(photos, target_is_directory=True)
        other, finished = bench.peer_timing([sys.executable, "-c", DEFAULT_PIPELINE], ours, folder=theirs)
        size, beside = f"{len(bench.capture.views):,} photos", "pycolmap's default" + ", stopped" * (not finished)
        bench.add_gap(f"solve {photos.parent.name}, command", size, ours, beside, other)
        if bench.wants(feature := f"solve {photos.parent.name}, operator"):
            unposed = shutil.copytree(photos, Path(name, "photos"))  # away from their model
            with addon(bench):
                bench.add_gap(feature, size, timed(clicked(OURS.import_capture, filepath=str(unposed))), beside, other)
        for solver, folder in [("Splatsmith", solved), ("pycolmap's default", theirs)][: 1 + finished]:
            capture = read_capture(folder)
            position, degrees = pose_errors(capture, bench.capture)
            counts = {"placed": len(capture.views), "points": len(capture.seed_positions)}
            bench.results.add("poses", solver, **counts, position_error=position, rotation_error=degrees)
