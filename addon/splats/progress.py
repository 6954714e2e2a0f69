"""Telling a caller how far a long job is."""

from collections.abc import Callable

type Progress = Callable[[int, int], None]  # takes what is done, and the total


def stage(progress: Progress | None, start: int, end: int) -> Progress:
    """Reports one stage of a job as the per cents from `start` to `end`."""
    return lambda done, total: progress(start + (end - start) * done // total, 100) if progress else None
