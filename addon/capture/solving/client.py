"""Running process.py, and never leaving it behind."""

import contextlib
import json
import os
import subprocess
import threading
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from typing import Any

from ...launch import one_thread_in, python_command
from .progress import Report

POLL_SECONDS = 0.2


class Solver:
    def __init__(self, scratch: Path) -> None:
        self._log = TemporaryFile()  # noqa: SIM115 (until `close`)
        self._process = subprocess.Popen(
            python_command("addon.capture.solving.process"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            **one_thread_in(scratch),  # the work is shared out in whole pairs of photos
        )
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, task: str, argument: object, report: Report = lambda *_: None) -> Any:
        """The last progress is reported again while COLMAP is silent, so that cancelling never waits for it."""
        self._send([task, argument])
        progress = None
        while True:
            try:
                line = self._lines.get(timeout=POLL_SECONDS)
            except Empty:
                if progress:
                    report(*progress)
                continue
            if not line:
                raise RuntimeError(f"COLMAP ended while solving the poses, perhaps out of memory: {self._last_words()}")
            kind, content = json.loads(line)
            if kind == "answer":
                return content
            if kind == "disk":
                raise OSError(content, os.strerror(content))
            progress = content
            report(*progress)
            self._send(None)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # it has ended, which reading finds out
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(b'["'):  # an interpreter may print as it starts
                    self._lines.put(line)
        self._lines.put(b"")

    def _last_words(self) -> str:
        status = self._process.wait()
        self._log.seek(0)
        return f"exit status {status}\n{self._log.read()[-1000:].decode(errors='replace')}".strip()
