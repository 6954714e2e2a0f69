"""Doing one job, for the worker process and the command line alike."""

import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from ..errors import InputError
from ..jobs.events import Done, Failure
from ..jobs.jobs import JOB_NAMES, Job
from ..jobs.reporter import Reporter, Stopped


class JobFailed(Exception):
    """A job cannot go on, and neither its input nor a bug is to blame. The message says what to try."""


def run(job: Job, reporter: Reporter) -> Done | Failure:
    """Does the job, and returns the event that ends it."""
    name = JOB_NAMES[type(job)]
    try:
        return Done(getattr(importlib.import_module(f".{name}", __package__), name)(job, reporter))
    except Stopped:
        return Done({"stopped": True})
    except Exception as error:
        return failure(error)


def failure(error: Exception) -> Failure:
    """What to tell the user. Only an error that is ours to fix leaves a traceback, on stderr."""
    if isinstance(error, InputError | JobFailed):
        return Failure(str(error), bad_input=isinstance(error, InputError))
    if isinstance(error, OSError) and error.filename:
        return Failure(f"{error.filename}: {error.strerror}", bad_input=True)
    if isinstance(error, OSError) and error.strerror:  # the system's own words, such as for a full disk
        return Failure(error.strerror, bad_input=False)
    if isinstance(error, ModuleNotFoundError):
        return Failure(
            f"This Python lacks the package {error.name}. Install the runtime, or choose a Python that has it",
            bad_input=False,
        )
    traceback.print_exception(error)
    return Failure(f"{type(error).__name__}: {error}", bad_input=False)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """So that a scheduler leaves no half-written file behind, which no later run would clear away."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def say(line: str, stream: TextIO) -> None:
    """A reader that has gone, such as a closed terminal, must not keep a job from saving its work."""
    try:
        print(line, file=stream, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def complain(problem: Failure) -> int:
    """The command line's one message, and its exit status."""
    print(f"splatsmith: {problem.message}", file=sys.stderr)
    return 2 if problem.bad_input else 1
