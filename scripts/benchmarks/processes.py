"""Running a command under a time limit."""

import contextlib
import math
import runpy
import subprocess
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[2]
# By its path, since a bare checkout is not importable as `splatsmith` until this command has made it so.
python_command: Callable[[str], list[str]] = runpy.run_path(str(ROOT / "addon/launch.py"))["python_command"]
SPLATSMITH = python_command("addon.worker.cli")


def floor_command(work: Callable[[Path], None], path: Path, *modules: str) -> list[object]:
    """Starts Python for one of raw.py's functions, which it calls after importing `modules`."""
    return [*python_command("scripts.benchmarks.raw"), work.__name__, path, *modules]


def temporary_in(folder: str) -> dict[str, str]:
    """Variables that put a process's temporary files, and Blender's, where they go even if it is killed."""
    return dict.fromkeys(["TMPDIR", "TEMP", "TMP"], folder)


def follow(
    command: Sequence[object], seconds: float | None, on_line: Callable[[str], object] = print, **options: Any
) -> int | None:
    """The exit status, or None if the time ran out. `on_line` gets each line of output as it comes."""
    expired = threading.Event()
    pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), encoding="utf-8", errors="replace", **pipes | options) as process:

        def end() -> None:
            if process.poll() is None:
                expired.set()
                _kill_with_descendants(process.pid)

        timer = threading.Timer(min(math.inf if seconds is None else seconds, threading.TIMEOUT_MAX), end)
        timer.start()
        try:
            for line in process.stdout or ():
                on_line(line.rstrip())
            process.wait()
        finally:
            timer.cancel()
            end()
    return None if expired.is_set() else process.returncode


def run(command: Sequence[object], seconds: float | None = None, **options: Any) -> list[str] | None:
    """The lines of output, or None if the time ran out. A failure ends the part."""
    lines: list[str] = []
    if status := follow(command, seconds, lines.append, **options):
        raise SystemExit("\n".join([f"{command} failed:", *lines]))
    return None if status is None else lines


def _kill_with_descendants(pid: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
