"""Importing torch, which takes seconds. Jobs put it off until their input is known to be good."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_torch() -> Iterator[None]:
    """Keeps the garbage collector away from torch's objects, which last as long as the process.

    It would otherwise go through them all again and again: during the import, in the job, and several times at exit.
    """
    if "torch" in sys.modules:
        yield
        return
    gc.collect()  # what is frozen is never collected
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
