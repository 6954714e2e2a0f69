"""What the add-on adds to Blender's start, without a window."""

import json
import sys
import time

from .bench import Bench, Skipped
from .clock import Timing
from .processes import run

MARK = "started: "
REPORT = (
    "import json, sys, time;"
    f"print('\\n{MARK}' + json.dumps([time.time(), time.process_time(), sum('splatsmith' in m for m in sys.modules)]))"
)
ROUNDS = 5  # for each repeat, as the difference is small


def _start(command: list[object]) -> tuple[float, float, int]:
    """Seconds and CPU seconds until a script can run, and how many of our modules were loaded by then."""
    began, lines = time.time(), run(command) or []
    now, cpu_seconds, modules = json.loads(next(line for line in lines if line.startswith(MARK)).removeprefix(MARK))
    return now - began, cpu_seconds, modules


def enabling(bench: Bench) -> None:
    """A Blender binary starts with the user's preferences, and then with the factory's."""
    commands: list[list[object]]
    if blender := bench.options.blender:
        commands = [[blender, "-b", *flags, "--python-expr", REPORT] for flags in ([], ["--factory-startup"])]
    else:
        enable = "import splatsmith; splatsmith.register()"
        commands = [[sys.executable, "-c", f"import bpy; {first}; {REPORT}"] for first in (enable, "pass")]
    rounds = [[_start(command) for command in commands] for _ in range(ROUNDS * bench.options.repeats)]
    ours, plain = ([min(values) for values in zip(*starts, strict=True)] for starts in zip(*rounds, strict=True))
    if not ours[2]:
        raise Skipped(f"the add-on is not enabled in {blender}")
    name = "Blender" if blender else "bpy"
    bench.add_gap(f"start {name}", f"{ours[2]} modules", Timing(*ours[:2]), "without the add-on", Timing(*plain[:2]))
