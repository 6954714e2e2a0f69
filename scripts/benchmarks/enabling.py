"""What the add-on adds to Blender's start, without a window."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median_low

from .bench import Bench
from .clock import Timing
from .processes import ROOT, run

MARK = "started: "
REPORT = (
    "import json, sys, time;"
    f"print('\\n{MARK}' + json.dumps([time.time(), time.process_time(), sum('splatsmith' in m for m in sys.modules)]))"
)
ROUNDS = 10  # for each repeat, as the difference is small

type Launch = tuple[list[object], dict[str, str]]  # a command and its environment


def _start(command: list[object], variables: dict[str, str]) -> tuple[float, float, int]:
    """Seconds and CPU seconds until a script can run, and how many of our modules were loaded by then."""
    began, lines = time.time(), run(command, env=variables) or []
    now, cpu_seconds, modules = json.loads(next(line for line in lines if line.startswith(MARK)).removeprefix(MARK))
    return now - began, cpu_seconds, modules


def _of_binary(blender: str, folder: Path) -> list[Launch]:
    """In two new profiles, one with the zip installed. Both have saved preferences, which take Blender time too."""
    run([sys.executable, ROOT / "scripts/build.py", "--platform", _platform(), "--output", folder])
    ours, plain = (os.environ | {"BLENDER_USER_RESOURCES": tempfile.mkdtemp(dir=folder)} for _ in range(2))
    for profile in ours, plain:
        run([blender, "-b", "--python-expr", "import bpy; bpy.ops.wm.save_userpref()"], env=profile)
    run([blender, "-c", "extension", "install-file", "-r", "user_default", "-e", *folder.glob("*.zip")], env=ours)
    return [([blender, "-b", "--python-expr", REPORT], profile) for profile in (ours, plain)]


def _platform() -> str:
    return {"win32": "windows-x64", "darwin": "macos-arm64"}.get(sys.platform, "linux-x64")


def _of_module() -> list[Launch]:
    firsts = "import splatsmith; splatsmith.register()", "pass"
    return [([sys.executable, "-c", f"import bpy; {first}; {REPORT}"], dict(os.environ)) for first in firsts]


def enabling(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        blender = bench.options.blender
        launches = _of_binary(blender, Path(folder)) if blender else _of_module()
        rounds = [[_start(*launch) for launch in launches] for _ in range(ROUNDS * bench.options.repeats)]
    ours, plain = ([median_low(values) for values in zip(*starts, strict=True)] for starts in zip(*rounds, strict=True))
    if not ours[2]:
        raise SystemExit("the add-on did not load")
    name = "Blender" if blender else "bpy"
    bench.add_gap(f"start {name}", f"{ours[2]} modules", Timing(*ours[:2]), "without the add-on", Timing(*plain[:2]))
