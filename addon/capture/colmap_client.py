"""Asking pycolmap, which clashes with both Blender and torch, in a short-lived process."""

import contextlib
import hashlib
import importlib.util
import json
import subprocess
from collections.abc import Sequence
from dataclasses import astuple
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import platformdirs

from ..errors import InputError
from ..files import clear_old, replacing, working_in
from ..formats.colmap import copy_poses
from ..formats.lens import LARGEST, Lens
from ..launch import one_thread_in, python_command
from ..splats import Camera, Doubles
from .warps import LensWarp

MOST_SECONDS = 120
CACHE_DAYS = 30


def read_poses(images: Path) -> list[tuple[str, Lens, Doubles]]:
    """Each placed photo's name, lens and camera_from_world, for a model's images.bin or images.txt."""
    with TemporaryDirectory() as folder, working_in(Path(folder), Path(folder).parent):
        names = copy_poses(images, Path(folder))
        if not names:
            raise InputError(
                f"{images}: no photo was placed. Take more photos, in small steps, each overlapping the last by "
                "two thirds or more"
            )
        answer = _ask("poses", images.suffix, Path(folder), images.parent)
    if "fault" in answer:
        raise InputError(f"{images.with_stem(answer['fault'])}: is cut short or damaged ({answer['cause']})")
    placed = []
    for index, (model, width, height, parameters), pose in answer["placed"]:
        lens = Lens(model, width, height, tuple(parameters))
        if pose is None or not (np.abs(pose) < LARGEST).all():
            raise InputError(f"{images}: the pose of {names[index]} has impossible values")
        if not lens.is_possible:
            raise InputError(f"{images.with_stem('cameras')}: the lens of {names[index]} has impossible values")
        placed.append((names[index], lens, np.array([*pose, [0, 0, 0, 1]])))
    return placed


def undistort(lenses: Sequence[tuple[Lens, tuple[int, int]]], source: Path) -> list[tuple[Camera, LensWarp]]:
    """For each lens and photo size, the largest pinhole camera that sees nothing but photo, and its warp."""
    if not lenses:
        return []
    with TemporaryDirectory() as folder:
        answers = _ask("undistort", [(astuple(lens), size) for lens, size in lenses], Path(folder), source)
    if None in answers:
        lens, _ = lenses[answers.index(None)]
        raise InputError(f"{source}: the {lens.model} lens {lens.parameters} cannot be undistorted; solve it again")
    return [
        (Lens("PINHOLE", width, height, tuple(parameters)).pinhole(), LensWarp(np.array(coefficients)))
        for width, height, parameters, coefficients in answers
    ]


def _ask(task: str, argument: object, folder: Path, source: Path) -> Any:
    if importlib.util.find_spec("pycolmap") is None:
        raise InputError(f"{source}: reading it needs the pycolmap package, which is not installed")
    # Kept under the whole question, the files included, so an answer is never stale.
    files = [(path.name, path.read_bytes()) for path in sorted(folder.iterdir())]
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    key = hashlib.sha256(repr((task, argument, files, code, metadata.version("pycolmap"))).encode()).hexdigest()
    kept = platformdirs.user_cache_path("splatsmith", appauthor=False) / "colmap" / f"{key}.json"
    with contextlib.suppress(OSError):
        return json.loads(kept.read_bytes())
    answer = _run(task, argument, folder, source)
    clear_old(kept.parent, "*", CACHE_DAYS)
    with contextlib.suppress(InputError), replacing(kept) as stream:  # without a cache it is only slower
        stream.write(answer)
    return json.loads(answer)


def _run(task: str, argument: object, folder: Path, source: Path) -> bytes:
    try:
        process = subprocess.run(
            python_command("addon.capture.colmap_process"),
            input=json.dumps([task, argument]).encode(),
            capture_output=True,
            timeout=MOST_SECONDS,
            **one_thread_in(folder),  # each thread reserves memory
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(f"{source}: COLMAP did not finish reading it in {MOST_SECONDS} seconds") from error
    if process.returncode:
        last_words = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"{source}: COLMAP could not read it: {last_words or f'exit status {process.returncode}'}")
    return (folder / "answer.json").read_bytes()
