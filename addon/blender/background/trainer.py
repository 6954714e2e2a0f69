"""The one worker that trains. It starts early and stays, since importing torch takes seconds."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from . import state

if TYPE_CHECKING:
    from ...jobs.client import Worker

_worker: Worker | None = None
_python: Path | None = None  # the interpreter last tried


def get(python: Path) -> Worker:
    from ...jobs.client import Worker

    global _worker, _python
    if not (_worker and _worker.alive and python == _python):
        close()
        _python = python
        _worker = Worker(python, warm=True)
    return _worker


def warm_up(python: Path) -> None:
    """Cheap to call often. It tries each interpreter once, and leaves a failure for Train Splat to report."""
    if python != _python and not state.running:
        with contextlib.suppress(InputError):
            get(python)


def close(wait: float = 0) -> None:
    """The worker writes a checkpoint if it is training, and ends."""
    global _worker, _python
    if _worker:
        _worker.close(wait)
    _worker = _python = None
