"""Writing a run's result such that a full or vanished disk does not cost the training."""

import time
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..files import unused
from ..formats.ply import write_ply
from ..jobs.reporter import Reporter
from ..jobs.runtime import home
from ..splats import Splats

WAITING_STAGE = "Waiting for room on the disk"
WORTH_WAITING_SECONDS = 300  # less training than this is sooner done again
RETRY_TENTHS = 100  # of a second


def write_result(
    output: Path, splats: Splats, save_checkpoint: Callable[[], None], unsaved_seconds: float, reporter: Reporter
) -> None:
    """If it cannot be written, the InputError says where the training is kept instead."""
    if (error := _attempt(output, splats)) is None:
        return
    try:
        save_checkpoint()
    except InputError:
        pass
    else:
        raise InputError(f"{error}. The training is kept in its checkpoint: put this right, then resume")
    elsewhere = unused(home() / "rescued" / output.name)
    if _attempt(elsewhere, splats) is None:
        raise InputError(f"{error}. The result is kept in {elsewhere}")

    if unsaved_seconds > WORTH_WAITING_SECONDS and not reporter.stopping:
        reporter.stage(WAITING_STAGE)
        reporter.note(f"{error}. The result is only in memory, and is written once you put this right")
        while error and not reporter.stopping:
            _wait(reporter)
            error = _attempt(output, splats)
    if error:
        raise InputError(f"{error}. Put this right, then resume")


def _attempt(path: Path, splats: Splats) -> InputError | None:
    try:
        write_ply(path, splats)
    except InputError as error:
        return error
    return None


def _wait(reporter: Reporter) -> None:
    for _ in range(RETRY_TENTHS):
        if reporter.keep_going():
            time.sleep(0.1)
