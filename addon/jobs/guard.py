"""The script that takes over the watch on a worker when its client has gone, and ends what the worker leaves.

A worker ends by itself then, unless it is suspended, or stuck in native code that holds Python's lock. The system could
kill it together with its parent, but a sound one has a checkpoint to save first.

Standard input is a pipe that closes with the client. In standard output's place are the worker's events, to be read.
"""

import contextlib
import os
import signal
import sys
import threading


def guard(worker: int, ticks: int, tick_seconds: float) -> None:
    still = 0

    def listen() -> None:
        nonlocal still
        while os.read(1, 1 << 16):
            still = 0

    os.read(0, 1)
    if sys.platform != "win32":
        os.killpg(worker, signal.SIGCONT)
    (listener := threading.Thread(target=listen, daemon=True)).start()
    while listener.is_alive() and still < ticks:
        still += 1
        listener.join(tick_seconds)
    if sys.platform != "win32":
        os.killpg(worker, signal.SIGKILL)  # it leads a group, with the pose solvers in it
    elif listener.is_alive():
        os.kill(worker, signal.SIGTERM)


if __name__ == "__main__":
    with contextlib.suppress(OSError):  # nothing is left to end
        guard(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
