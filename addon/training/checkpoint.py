"""Checkpoints: NumPy archives that hold a model in a layout that suits every device."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..capture import View
from ..errors import InputError
from ..files import replacing
from ..raster import Device
from ..raster.table import Table
from ..settings import TrainSettings
from .model import Model

VERSION = 1
TABLES = ("parameters", "moments", "statistics")
FREE_TO_CHANGE = ("device", "checkpoint_seconds")


def describe_run(settings: TrainSettings, views: Sequence[View]) -> dict[str, Any]:
    """What must be the same for a checkpoint to be resumed."""
    poses = np.array([view.camera.camera_from_world for view in views], np.float32)
    cameras = hashlib.sha256(json.dumps([view.name for view in views]).encode() + poses.tobytes()).hexdigest()
    return {name: value for name, value in asdict(settings).items() if name not in FREE_TO_CHANGE} | {
        "cameras": cameras
    }


def save(path: Path, run: dict[str, Any], step: int, model: Model) -> None:
    tables = {name: table.on_host().rows().numpy() for name in TABLES if (table := getattr(model, name))}
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, version=VERSION, run=json.dumps(run), step=step, **tables)


def load(path: Path, run: dict[str, Any], device: Device) -> tuple[int, Model]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            if archive["version"] != VERSION:
                raise InputError(f"{path}: this checkpoint is from a newer Splatsmith (format {archive['version']})")
            check_same_run(path, json.loads(str(archive["run"])), run)
            tables = {
                name: Table.from_rows(torch.from_numpy(archive[name]), device) for name in TABLES if name in archive
            }
            if any(table.count != tables["parameters"].count for table in tables.values()):
                raise ValueError("its tables differ in length")
            return int(archive["step"]), Model(device, **tables)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: this checkpoint cannot be read: {error}") from error


def check_same_run(path: Path, stored: dict[str, Any], run: dict[str, Any]) -> None:
    # A setting that is newer than the checkpoint is not compared.
    changed = [name for name in run if stored.get(name, run[name]) != run[name]]
    if settings := [f"{name} {stored[name]}" for name in changed if name != "cameras"]:
        raise InputError(f"{path}: this checkpoint was made with other settings: {', '.join(settings)}")
    if changed:
        raise InputError(f"{path}: this checkpoint was made from other photos or cameras")
