"""Where a training run's files go, and finding a run to resume."""

import contextlib
import hashlib
import itertools
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from os.path import lexists  # pathlib raises if a folder is out of reach
from pathlib import Path

import bpy

from ...errors import InputError
from ...files import claim_file, is_claimed, replacing
from ...jobs import runtime
from ...jobs.jobs import TrainJob
from ...settings import TrainSettings
from ..captures import tree

FORMAT_VERSION = 1
LONGEST_NAME = 48  # characters, each of which may take four of a file name's 255 bytes

_own: dict[str, TrainJob] = {}  # this Blender's latest run, by key


def new_output(results: Path, name: str) -> Path:
    """NAME.ply in a folder that this call has made, so no other run or Blender can have it."""
    name = bpy.path.clean_name(name)[:LONGEST_NAME]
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
    """What a capture's runs are remembered under: its source, or else the file and scene of its cameras."""
    if parent:
        return tree.source(parent) or str(parent[tree.RUN_KEY])
    return f"{bpy.data.filepath or uuid.uuid4()}:{scene.name}"


def remember(key: str, job: TrainJob, edited: str) -> Callable[[], None]:
    """Noted on disk and not in the .blend, which may never be saved again before a crash.

    `edited` names the object that it refines, if any. Returns what to call if the run finishes. It then takes the
    place of the runs that had stopped before it began.
    """
    superseded = [record for record, other, _ in _recorded(key) if _has_ended(other)]
    record = _records(key) / f"{time.time_ns()}-{os.getpid()}.json"
    with replacing(record) as stream:
        stream.write(json.dumps({"version": FORMAT_VERSION, "edited": edited, **asdict(job)}).encode())
    _own[key] = job
    return lambda: _forget(record, *superseded)


def resumable(key: str) -> TrainJob | None:
    """The job that carries on this Blender's run of the capture, or else the latest that nobody is training."""
    for job in _own.get(key), *(job for _, job, _ in _recorded(key)):
        if job and _is_unfinished(job) and not is_claimed(job.checkpoint):
            return replace(job, resume=True)
    return None


def edited_name(key: str, job: TrainJob) -> str:
    return next((edited for _, other, edited in _recorded(key) if other.output == job.output), "")


def _has_ended(job: TrainJob) -> bool:
    """Not while another Blender trains it, or is just starting to: then its folder has nothing of the worker's yet."""
    output = Path(job.output)
    return not is_claimed(job.checkpoint) and (_is_unfinished(job) or lexists(output) or not lexists(output.parent))


def _is_unfinished(job: TrainJob) -> bool:
    """Also while it is under way, and if it was killed before its first checkpoint."""
    return lexists(job.checkpoint) or lexists(claim_file(job.checkpoint))


def _recorded(key: str) -> Iterator[tuple[Path, TrainJob, str]]:
    """The latest first, without those that are damaged or from another version."""
    for record in sorted(_records(key).glob("*.json"), reverse=True):
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError, InputError):
            values = json.loads(record.read_bytes())
            if values.pop("version") == FORMAT_VERSION and Path(values["output"]).is_absolute():
                edited = str(values.pop("edited", ""))
                yield record, TrainJob(**values | {"settings": TrainSettings(**values["settings"])}), edited


def _forget(*records: Path) -> None:
    for record in records:
        with contextlib.suppress(OSError):
            record.unlink()


def _records(key: str) -> Path:
    """A file a run, so that two Blenders never write the same one."""
    return runtime.home() / "runs" / hashlib.sha256(os.fsencode(key)).hexdigest()[:16]
