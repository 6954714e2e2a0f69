"""What the forked processes do: a real job, and a real fault at a chosen moment. Only they import this."""

import ctypes
import io
import itertools
import os
import resource
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch

from splatsmith.addon.jobs import watchdog
from splatsmith.addon.jobs.events import Stage
from splatsmith.addon.jobs.wire import encode
from splatsmith.addon.raster import open_device
from splatsmith.addon.training import Trainer
from splatsmith.addon.worker import cli, entry, rescue, survey, train, training_run  # noqa: F401 (so that no fork has to)
from splatsmith.addon.worker.run import run
from splatsmith.tests.step_clock import Client

NOBODY = 65534

torch.set_num_threads(1)  # which makes runs repeatable
open_device("cpu")


class Victim(Client):
    """Calls `harm` once training has reached a step."""

    def __init__(self, send, step=None, harm=None):
        super().__init__()
        self.send, self._harm_at, self._harm = lambda event: (self.receive(event), send(event)), step, harm

    def progress(self, done, total):
        super().progress(done, total)
        if self._harm and self.step >= self._harm_at:
            harm, self._harm = self._harm, None
            harm()


def undisturbed(send, job):
    send(run(job, Victim(send)))


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def die_after_calls(count):
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls) == count and die())


def die_after_bytes(count):
    signal.signal(signal.SIGXFSZ, die)
    limit_files(count)


def die_before(event_and_ending):
    """Before such as ("os.remove", ".checkpoint")."""
    awaited, ending = event_and_ending
    sys.addaudithook(lambda event, paths: event == awaited and any(str(p).endswith(ending) for p in paths) and die())


def frozen(send, job, step):
    run(job, Victim(send, step, lambda: (send("frozen"), os.kill(os.getpid(), signal.SIGSTOP))))


def killed(send, job, step, manner, detail):
    send(run(job, Victim(send, step, partial(globals()[manner], detail))))


def on_a_full_disk(send, job, step, room_returns=False):
    """The disk fills at a step, the user's own folders included."""

    def follow(event):
        send(event)
        if event == Stage(rescue.WAITING_STAGE):
            if room_returns:
                limit_files(resource.RLIM_INFINITY)
            else:
                victim.stopping = True

    rescue.RETRY_TENTHS, rescue.WORTH_WAITING_SECONDS = 1, 90
    send(run(job, victim := Victim(follow, step, partial(limit_files, 1000))))


def make_read_only(folder):
    """Root may write anywhere, so it takes on another's rights."""
    folder.chmod(0o555)
    if os.getuid() == 0:
        os.setuid(NOBODY)


def surveying_as_a_user(send, job):
    make_read_only(Path(job.output).parent)
    send(run(job, Client()))


def as_a_user(send, job, home, read_only_at=None):
    os.environ["SPLATSMITH_HOME"], shut_out = home, partial(make_read_only, job.checkpoint.parent)
    if read_only_at is None:
        shut_out()
    send(run(job, Victim(send, read_only_at, read_only_at and shut_out)))


def hang():
    """Never returns and lets no signal handler run, like a call to a card that has hung."""
    mutex = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.CDLL(None).pthread_mutex_lock(mutex)


def dawdle():
    """Says nothing for three times the watchdog's patience, like a step that waits for many large photos."""
    with ThreadPoolExecutor(1) as pool:
        for photo in [pool.submit(time.sleep, 3 * watchdog.TICK_SECONDS) for _ in range(watchdog.STUCK_TICKS)]:
            photo.result()


def hold_up(send, manner, checkpoint):
    advance = Trainer.advance

    def advance_slowly(trainer):
        if trainer.step == 7:
            trainer.save_checkpoint(checkpoint)
            send("held up")
            globals()[manner]()
        advance(trainer)

    Trainer.advance, watchdog.TICK_SECONDS = advance_slowly, 0.01


def held_up_command(send, job, manner, log):
    hold_up(send, manner, job.checkpoint)
    sys.stdout = sys.stderr = log.open("w", buffering=1)
    return cli.main(
        [
            "train",
            job.capture,
            "-o",
            job.output,
            "--steps=400",
            "--max-size=32",
            "--holdout",
            "--device",
            "cpu",
            "--json",
        ]
    )


def held_up_worker(send, job, manner):
    """Its client goes as soon as it is held up."""
    reading, writing = os.pipe()
    os.write(writing, f"{encode(job)}\n".encode())
    hold_up(lambda _: os.close(writing), manner, job.checkpoint)
    entry.Server(os.fdopen(reading), io.StringIO()).serve(warm=False)
