"""The time to solve a capture's photos, beside pycolmap's default pipeline, and the poses beside the capture's own.

Each figure is a whole process, from its start until the model is written. The pose errors are medians, after the
similarity that best aligns the cameras; positions are in parts of the cameras' radius.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from splatsmith.addon.capture import Capture, read_capture
from splatsmith.addon.launch import python_command

DEFAULT_PIPELINE = """
import pycolmap
pycolmap.logging.logtostderr, pycolmap.logging.minloglevel = True, 2
pycolmap.extract_features("database.db", "images")
pycolmap.match_exhaustive("database.db")
pycolmap.incremental_mapping("database.db", "images", "sparse")
"""


def seconds(command: list[str], folder: Path, most: float | None = None) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, timeout=most, check=True)
    return time.perf_counter() - start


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


def row(name: str, taken: float, ours: float, folder: Path, reference: Capture) -> str:
    solved = read_capture(folder)
    position, rotation = pose_errors(solved, reference)
    counts = f"{len(solved.views):,} of {len(reference.views):,} | {len(solved.seed_positions):,}"
    return f"| {name} | {taken:.1f} s | {taken / ours:.1f}x | {counts} | {position:.2%} | {rotation:.2f}° |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path, help="a folder with images/ and a model of them")
    parser.add_argument("--stop-at", type=float, metavar="N", help="stop the default pipeline at N times our time")
    parser.add_argument("--output", type=Path, help="a new folder in which to keep our result")
    arguments = parser.parse_args()
    if arguments.output and arguments.output.exists():
        parser.error("--output exists, and a finished solve would be reused instead of timed")
    reference, photos = read_capture(arguments.capture), arguments.capture.absolute() / "images"

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        solved = arguments.output.absolute() if arguments.output else folder / ".ours"
        ours = seconds([*python_command("addon.worker.cli"), "solve", str(photos), "--output", str(solved)], folder)
        print(f"\n{arguments.capture}, on {os.cpu_count()} threads\n")
        print(
            "| | Time | Over ours | Photos placed | Points | Position error | Rotation error |",
            "|---" * 7 + "|",
            sep="\n",
        )
        print(row("Splatsmith", ours, ours, solved, reference), flush=True)
        (folder / "images").symlink_to(photos, target_is_directory=True)
        most = None if arguments.stop_at is None else arguments.stop_at * ours
        try:
            default = seconds([sys.executable, "-c", DEFAULT_PIPELINE], folder, most)
        except subprocess.TimeoutExpired:
            print(f"| pycolmap's default | stopped at {most:.1f} s | over {arguments.stop_at:g}x | | | | |")
        else:
            print(row("pycolmap's default", default, ours, folder, reference))


if __name__ == "__main__":
    main()
