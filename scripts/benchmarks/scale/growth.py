"""Each job at a usual size and at ten times that: neither time nor memory may grow faster than the job.

Each job and size gets a Blender of its own, and its figures include its workers. The system's share of the CPU time is
mostly for new memory, which a virtual machine can make very dear, so the user's share is given too. "Still" is the
longest that Blender's interface would stand still without its progress indicator moving; it is blank for work that runs
beside the interface.
"""

import contextlib
import json
import os
import tempfile
import threading

import psutil

from ..bench import Bench
from ..processes import follow, python_command, temporary_in
from ..results import Row
from .jobs import JOBS
from .steps import MARK

SAMPLE_SECONDS = 0.1


class Peak(threading.Thread):
    """The most memory that this process's descendants have held together. A thread in Blender would miss it."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.bytes, self.ended = 0, threading.Event()

    def run(self) -> None:
        while not self.ended.wait(SAMPLE_SECONDS):
            with contextlib.suppress(psutil.Error):  # one has just ended
                held = sum(each.memory_info().rss for each in psutil.Process().children(recursive=True))
                self.bytes = max(self.bytes, held)


def measure(job: str, size: int) -> dict[str, Row] | None:
    """The figures of each of its steps, or None if it failed."""
    steps, log, peak = dict[str, Row](), list[str](), Peak()

    def read(line: str) -> None:
        if not line.startswith(MARK):
            log.append(line)
        elif figures := json.loads(line.removeprefix(MARK)):
            step = figures.pop("step")
            steps[step] = figures | {"peak_GB": max(peak.bytes / 1e9, figures["peak_GB"])}
        else:  # a step begins
            peak.bytes = 0

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        peak.start()
        cleanup.callback(peak.ended.set)
        own = temporary_in(folder) | {"BLENDER_USER_RESOURCES": folder, "SPLATSMITH_HOME": f"{folder}/home"}
        command = [*python_command("scripts.benchmarks.scale.jobs"), job, size]
        if status := follow(command, None, read, env=os.environ | own, cwd=folder):
            print(*log, f"{job} ended with status {status} at {size:,}", sep="\n")
    return None if status else steps


def scale(bench: Bench) -> None:
    failed, censuses = [], list[tuple[str, Row]]()
    for name in filter(bench.wants, JOBS):
        size, unit = bench.options.usual_size or JOBS[name].usual_size, JOBS[name].unit
        if not (usual := measure(name, size)) or not (large := measure(name, 10 * size)):
            failed.append(name)
            continue
        for step in large:
            usual[step].pop("held")
            censuses += zip((f"{step}, halfway", f"{step}, at the end"), large[step].pop("held"), strict=False)
            time, memory = (large[step][key] / usual[step][key] for key in ("seconds", "peak_GB"))
            add = bench.results.add
            add("scale", step, size=f"{size:,} {unit}", **usual[step], time_growth=None, memory_growth=None)
            add("scale", step, size=f"{10 * size:,} {unit}", **large[step], time_growth=time, memory_growth=memory)
    for moment, census in censuses:
        bench.results.add("held", moment, **census)
    if failed:
        raise SystemExit(f"These jobs failed: {'; '.join(failed)}")
