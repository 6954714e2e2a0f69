"""Each job at a usual size and at ten times that: neither time nor memory may grow faster than the job.

Run it with a Python that has bpy and torch. It needs about 14 GB of memory and 5 GB of disk. Each job and size gets a
Blender of its own, and its figures include its workers. The system's share of the CPU time is mostly for new memory,
which a virtual machine can make very dear. "Still" is the longest that Blender's interface would stand still without
its progress indicator moving; it is blank for work that runs beside the interface.
"""

import argparse
import contextlib
import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterable
from typing import Any

import psutil

from splatsmith.scripts.benchmarks.processes import follow

MARK = "scale: "  # starts a job's lines among Blender's
SAMPLE_SECONDS = 0.1
SPLAT_JOBS = ["import", "viewport", "gpu", "kernels", "crop", "transform", "delete", "floaters", "reduce", "save"]
# Each job's usual size, and what that counts.
JOBS = {
    **dict.fromkeys([*SPLAT_JOBS, "ply", "spz", "sog"], (1_000_000, "splats")),
    "photos": (300, "photos"),
    "pixels": (4_800_000, "pixels"),
    "gpu_frames": (50, "frames"),
    "kernel_frames": (50, "frames"),
    "rounds": (4, "rounds"),
}
FIGURES = {"wall": "Wall, s", "cpu": "CPU, s", "user": "Without the system, s", "memory": "Peak, GB"}

type Steps = dict[str, dict[str, Any]]


class Peak(threading.Thread):
    """The most memory that this process's descendants have held together. A thread in Blender would miss it."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.bytes, self.ended = 0, threading.Event()

    def run(self) -> None:
        while not self.ended.wait(SAMPLE_SECONDS):
            self.sample()

    def sample(self) -> int:
        with contextlib.suppress(psutil.Error):  # one has just ended
            held = sum(each.memory_info().rss for each in psutil.Process().children(recursive=True))
            self.bytes = max(self.bytes, held)
        return self.bytes


def measure(job: str, size: int, peak: Peak) -> Steps:
    steps: Steps = {}
    log: list[str] = []

    def read(line: str) -> None:
        if not line.startswith(MARK):
            log.append(line)
        elif figures := json.loads(line.removeprefix(MARK)):
            steps[figures["step"]] = figures | {"memory": max(peak.bytes, figures["memory"]) / 1e9}
        else:  # a step begins
            peak.bytes = 0

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "splatsmith.scripts.benchmarks.scale_jobs", job, size]
        own = dict.fromkeys(["TMPDIR", "TEMP", "BLENDER_USER_RESOURCES"], folder)
        own["SPLATSMITH_HOME"] = f"{folder}/home"
        if follow(command, None, read, env=os.environ | own, cwd=folder):
            sys.exit("\n".join([*log, f"{job} failed at {size:,}"]))
    return steps


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def growth(usual: float, large: float) -> str:
    ratio = f", {large / usual:.1f}x" if usual > 1e-6 else ""  # CPU time comes in ticks, and there may have been none
    return f"{usual:.3g} to {large:.3g}{ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--size", type=int, help="in place of each job's usual size")
    arguments = parser.parse_args()

    peak, held = Peak(), list[Any]()
    peak.start()
    print(row(["Step", "Size", *FIGURES.values(), "Still, s"]), "|---" * (3 + len(FIGURES)) + "|", sep="\n")
    for job in arguments.only:
        size, unit = arguments.size or JOBS[job][0], JOBS[job][1]
        usual, large = measure(job, size, peak), measure(job, 10 * size, peak)
        for step, figures in large.items():
            cells = [growth(usual[step][name], figures[name]) for name in FIGURES]
            still = f"{figures['still']:.2g}" if figures["still"] else ""
            print(row([step, f"{size:,} to {10 * size:,} {unit}", *cells, still]), flush=True)
            if figures["held"]:
                held.append((step, *figures["held"]))
    peak.ended.set()
    if held:
        print("\n" + row(["Held halfway, and at the end", *held[0][1]]), "|---" * (1 + len(held[0][1])) + "|", sep="\n")
    for step, halfway, last in held:
        print(row([step, *(f"{halfway[name]:,}, {last[name]:,}" for name in last)]))


if __name__ == "__main__":
    main()
