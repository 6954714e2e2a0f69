"""The worker process: jobs and orders come in on stdin, events leave on stdout. jobs/client.py is the other end."""

import contextlib
import faulthandler
import os
import signal
import sys
import threading
from queue import SimpleQueue
from typing import TextIO

from ..jobs import watchdog
from ..jobs.events import Event
from ..jobs.jobs import Job
from ..jobs.reporter import Reporter
from ..jobs.wire import GREETING, Order, decode, encode
from ..launch import take_pipes
from .importing import importing_torch
from .run import run


class Server:
    def __init__(self, requests: TextIO, events: TextIO) -> None:
        self._requests, self._events = requests, events
        self._jobs: SimpleQueue[tuple[Job, Reporter] | None] = SimpleQueue()
        self._latest = Reporter(self._send)  # orders are for the job that came last, even if it has not begun
        self._movement, self._writing = watchdog.Movement(), threading.Lock()
        self._idle = self._shut = False

    def serve(self, warm: bool) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        # The client deals with a hang. This is for when there is no client left.
        watchdog.watch(self._pulse, lambda: self._shut, faulthandler.dump_traceback, lambda: os._exit(1))
        if warm:
            with contextlib.suppress(Exception):  # the first job meets the same error, and reports it
                with importing_torch():
                    from .training_run import warm_up
                warm_up()
        while item := self._next_job():
            self._send(run(*item))

    def shut_down(self, *_: object) -> None:
        """Lets the job save its work first."""
        self._latest.stopping = self._shut = True
        self._jobs.put(None)

    def _next_job(self) -> tuple[Job, Reporter] | None:
        self._idle = True
        item = self._jobs.get()
        self._idle = False
        return item

    def _listen(self) -> None:
        try:
            for message in map(decode, self._requests):
                match message:
                    case Order("stop"):
                        self._latest.stopping = True
                    case Order(action):
                        self._latest.pausing = action == "pause"
                    case job:
                        self._latest = Reporter(self._send)
                        self._jobs.put((job, self._latest))
        finally:  # the pipe closes when the client does, however it ends
            self.shut_down()

    def _pulse(self) -> bool:
        is_well = self._movement.since_last_asked(self._latest) or self._idle
        if is_well:
            self._write(watchdog.PULSE)
        return is_well

    def _send(self, event: Event) -> None:
        self._write(encode(event) + "\n")

    def _write(self, line: str) -> None:
        with self._writing, contextlib.suppress(OSError):  # the client is gone, but the checkpoint is still to come
            self._events.write(line)
            self._events.flush()


def main() -> int:
    faulthandler.enable()
    requests, events = take_pipes()
    events.write(GREETING)
    server = Server(requests, events)
    signal.signal(signal.SIGTERM, server.shut_down)
    server.serve(warm="--warm" in sys.argv)
    return 0
