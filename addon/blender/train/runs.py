"""Where a training run's files go, and finding a run to resume."""

import contextlib
import hashlib
import itertools
import json
import os
import uuid
from dataclasses import asdict
from pathlib import Path

import bpy

from ...errors import InputError
from ...files import replacing
from ...jobs import runtime
from ...jobs.jobs import TrainJob
from ...settings import TrainSettings
from ..captures import tree

FORMAT_VERSION = 1


def new_output(results: Path, name: str) -> Path:
    """NAME.ply in a folder that this call has made, so no other run or Blender can have it."""
    name = bpy.path.clean_name(name)
    try:
        results.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            folder = results / f"{name}-{number:03}"
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
    except OSError as error:
        raise InputError(f"{results}: cannot hold results: {error.strerror}") from error
    return folder / f"{name}.ply"


def key(scene: bpy.types.Scene, parent: bpy.types.Object | None) -> str:
    """What a capture's latest run is remembered under: its source, or else the file and scene of its cameras."""
    if parent:
        return tree.source(parent) or str(parent[tree.RUN_KEY])
    return f"{bpy.data.filepath or uuid.uuid4()}:{scene.name}"


def remember(key: str, job: TrainJob) -> None:
    """Noted on disk and not in the .blend, which may never be saved again before a crash."""
    values = {"version": FORMAT_VERSION, **asdict(job)}
    with replacing(_record(key)) as stream:
        stream.write(json.dumps(values).encode())


def resumable(key: str) -> TrainJob | None:
    """The job that carries on the capture's latest run, if that left a checkpoint."""
    try:
        values = json.loads(_record(key).read_bytes())
    except (OSError, ValueError):
        return None
    if values.pop("version") != FORMAT_VERSION:
        return None
    job = TrainJob(**values | {"settings": TrainSettings(**values["settings"]), "resume": True})
    return job if job.checkpoint.is_file() else None


def _record(key: str) -> Path:
    return runtime.home() / "runs" / f"{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}.json"
