"""Waiting for other processes. Blender's Python has no psutil, so some of this reads Linux's /proc."""

import sys
import time
from pathlib import Path

PATIENCE = 120  # seconds; only a test that fails waits for so long


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


def _state_and_parent(pid):
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return b"X", 0
    return state, int(parent)


def has_ended(pid):
    """In a container, nobody may reap an orphan."""
    if sys.platform != "linux":
        import psutil

        return not psutil.pid_exists(pid)
    return _state_and_parent(pid)[0] in (b"Z", b"X")


def children(pid):
    return [int(each.name) for each in Path("/proc").glob("[0-9]*") if _state_and_parent(each.name)[1] == pid]
