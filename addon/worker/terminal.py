"""A job in a terminal: its events as a progress bar or as JSON lines, and signals and keys to steer it."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import NoReturn

from tqdm import tqdm

from ..jobs import watchdog
from ..jobs.events import Event, Failure, Figures, Note, Paused, Progress, Stage
from ..jobs.reporter import TRAINING_STAGE, Reporter
from ..jobs.wire import encode_strictly
from .run import complain, say

LOG_SECONDS = 10.0  # between updates of a bar that goes to a file


def print_json(event: Event) -> None:
    say(encode_strictly(event), sys.stdout)


class ProgressBar:
    """Shows events on stderr."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None
        self._stage = self._figures = ""

    def show(self, event: Event) -> None:
        with contextlib.suppress(OSError):  # as in `say`
            match event:
                case Stage(name):
                    self.close()
                    self._stage, self._figures = name, ""
                case Progress() if sys.stderr.isatty() or self._stage == TRAINING_STAGE:
                    self._advance(event)
                case Figures():
                    self._figures = f", {event.splats:,} splats, {event.psnr:.1f} dB"
                case Note(message):
                    tqdm.write(message, sys.stderr)
                case Paused(True):
                    tqdm.write("Paused. The same key or signal resumes.", sys.stderr)

    def close(self) -> None:
        bar, self._bar = self._bar, None
        if bar is not None:
            bar.set_description_str(self._figures, refresh=False)
            bar.close()

    def _advance(self, progress: Progress) -> None:
        left = "" if progress.seconds_left is None else f", {tqdm.format_interval(progress.seconds_left)} left"
        if self._bar is None:
            self._bar = tqdm(
                total=progress.total,
                initial=progress.done,
                bar_format=self._stage + " {percentage:3.0f}% |{bar}| {n:,}/{total:,}{desc}",
                leave=self._stage == TRAINING_STAGE,
                dynamic_ncols=True,
                miniters=1,
                mininterval=0 if sys.stderr.isatty() else LOG_SECONDS,
            )
        self._bar.set_description_str(left + self._figures, refresh=False)
        self._bar.update(progress.done - self._bar.n)


@contextlib.contextmanager
def showing_progress() -> Iterator[Reporter]:
    with contextlib.closing(ProgressBar()) as bar:
        yield Reporter(bar.show)


class Controls:
    """Ctrl+C, Ctrl+Break, SIGTERM and SIGHUP stop a job. SIGUSR1, or p and Enter, pause and resume it."""

    def __init__(self) -> None:
        self.stopped_by: int | None = None
        self.have_steered = False

    @contextlib.contextmanager
    def steering(self, reporter: Reporter) -> Iterator[None]:
        def stop(number: int, _: object) -> None:
            self.stopped_by = number
            reporter.stopping = True

        def toggle_pause(*_: object) -> None:
            reporter.pausing = not reporter.pausing

        def read_keys() -> None:
            with contextlib.suppress(OSError):
                while line := os.read(0, 256):
                    if line.strip().lower() == b"p":
                        toggle_pause()

        handlers: dict[int, Callable[[int, object], None]] = {signal.SIGINT: stop, signal.SIGTERM: stop}
        if sys.platform == "win32":
            handlers[signal.SIGBREAK] = stop
        else:
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
                handlers[signal.SIGHUP] = stop
            handlers[signal.SIGUSR1] = toggle_pause
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or reading keys would suspend a job in the background
        self.have_steered = True
        previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        if os.isatty(0):
            reporter.note("Ctrl+C stops and keeps the result so far. p and Enter pauses.")
            threading.Thread(target=read_keys, daemon=True).start()
        try:
            with _ending_if_stuck(reporter, {number for number, handler in handlers.items() if handler is stop}):
                yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


@contextlib.contextmanager
def _ending_if_stuck(reporter: Reporter, stop_signals: set[int]) -> Iterator[None]:
    """Python runs no handler while it is stuck in native code, but it does write each signal's number to a socket."""
    movement, received = watchdog.Movement(), list[int]()
    reading, writing = socket.socketpair()

    def is_to_stop() -> bool:
        with contextlib.suppress(OSError):
            received.extend(stop_signals.intersection(reading.recv(256)))
        return bool(received)

    def end() -> None:
        try:
            reporter.send(failure := Failure(watchdog.WAS_STUCK, bad_input=False))
            complain(failure)
        finally:
            os._exit(128 + received[0])

    with reading, writing, contextlib.ExitStack() as cleanup:
        reading.setblocking(False)
        writing.setblocking(False)
        cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writing.fileno()))
        is_getting_on = partial(movement.since_last_asked, reporter)
        cleanup.callback(watchdog.watch(is_getting_on, is_to_stop, partial(reporter.note, watchdog.SEEMS_STUCK), end))
        yield
