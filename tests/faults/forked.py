"""Processes to do harm to. They are forked from one that has torch and the kernels ready, which is most of the cost."""

import multiprocessing
import sys

import pytest

from splatsmith.tests.waiting import PATIENCE

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded torch")


class Forked:
    """Runs `NAME(send, *arguments)` of victims.py. Iterating gives what it sends, until it ends."""

    def __init__(self, name, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([f"{__package__}.victims"])
        self._messages, sending = context.Pipe(duplex=False)
        self.process = context.Process(target=_perform, args=(name, sending, arguments), daemon=True)
        self.process.start()
        sending.close()

    def __iter__(self):
        while True:
            assert self._messages.poll(PATIENCE)
            try:
                yield self._messages.recv()
            except EOFError:
                return self.process.join()

    def until(self, kind):
        return next(message for message in self if isinstance(message, kind))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.join()


def _perform(name, sending, arguments):
    from . import victims

    sys.exit(getattr(victims, name)(sending.send, *arguments))
