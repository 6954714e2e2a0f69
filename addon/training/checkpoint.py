"""Checkpoints: NumPy archives that hold a model in a layout that suits every device."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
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
from ..splats import Splats
from .model import Model
from .soundness import sound_splats

VERSION = 1
TABLES = ("parameters", "moments", "statistics")
FREE_TO_CHANGE = ("device", "checkpoint_seconds")


def describe_run(settings: TrainSettings, views: Sequence[View], refined: Splats | None) -> dict[str, Any]:
    """What must be the same for a checkpoint to be resumed."""
    poses = np.array([view.camera.camera_from_world for view in views], np.float32)
    cameras = hashlib.sha256(json.dumps([view.name for view in views]).encode() + poses.tobytes()).hexdigest()
    return {name: value for name, value in asdict(settings).items() if name not in FREE_TO_CHANGE} | {
        "cameras": cameras,
        "photos": len(views),
        "refined": hashlib.sha256(refined.positions.tobytes()).hexdigest() if refined else "",
    }


@dataclass(frozen=True)
class State:
    step: int
    total_steps: int  # a preset's own depends on the device, which may change
    phase: int  # the step cannot tell: memory may run out just after a phase has begun
    model: Model
    exposures: np.ndarray
    finished_takes: torch.Tensor  # their parameters, a row a splat


def save(path: Path, run: dict[str, Any], state: State) -> None:
    """Diverged, and the last checkpoint stays, if the model is spoilt."""
    sound = sound_splats(state.model.parameters.on_host())
    tables = {name: table.on_host().rows()[sound].numpy() for name in TABLES if (table := getattr(state.model, name))}
    tables["finished_takes"] = state.finished_takes.numpy()
    header: dict[str, Any] = {
        "version": VERSION,
        "run": json.dumps(run),
        "step": state.step,
        "total_steps": state.total_steps,
        "phase": state.phase,
    }
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, **header, exposures=state.exposures, **tables)


def load(path: Path, run: dict[str, Any], device: Device) -> State:
    try:
        with np.load(path, allow_pickle=False) as archive:
            if archive["version"] != VERSION:
                raise InputError(f"{path}: this checkpoint is from a newer Splatsmith (format {archive['version']})")
            check_same_run(path, json.loads(str(archive["run"])), run)
            model = Model(device, **{name: read_table(archive[name], device) for name in TABLES if name in archive})
            if not model.is_consistent(run["sh_degree"]):
                raise ValueError("its tables do not belong together")
            exposures = archive["exposures"].reshape(run["photos"], 4)
            takes = torch.from_numpy(archive["finished_takes"].reshape(-1, model.parameters.fields)).float()
            step, total_steps = int(archive["step"]), int(archive["total_steps"])
            if not 0 <= step <= total_steps:
                raise ValueError(f"it is at step {step} of {total_steps}")
            return State(step, total_steps, int(archive["phase"]), model, exposures, takes)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: this checkpoint cannot be read: {error}") from error


def read_table(rows: np.ndarray, device: Device) -> Table:
    return Table.from_rows(torch.from_numpy(rows), device)


def check_same_run(path: Path, stored: dict[str, Any], run: dict[str, Any]) -> None:
    # A setting that is newer than the checkpoint is not compared.
    changed = [name for name in run if stored.get(name, run[name]) != run[name]]
    if "refined" in changed:
        raise InputError(f"{path}: this checkpoint's run started from other splats")
    if settings := [f"{name} {stored[name]}" for name in changed if name not in ("cameras", "photos")]:
        raise InputError(f"{path}: this checkpoint was made with other settings: {', '.join(settings)}")
    if changed:
        raise InputError(f"{path}: this checkpoint was made from other photos or cameras")
