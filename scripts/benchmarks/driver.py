"""The command line of both benchmarks. Each part gets a process of its own, so that none can stop the others."""

import argparse
import importlib.util
import json
import os
import re
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .catalogue import PARTS, Options
from .processes import follow, python_command, temporary_in
from .results import SKIPPED_STATUS, Results

# Where bytecode is not kept, every command would be timed compiling its libraries.
ENVIRONMENT = {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": ""}


def main(description: str, **defaults: Any) -> int:
    """The exit status is 1 if a part failed or ran out of time."""
    parser = make_parser(description)
    parser.set_defaults(**defaults)
    given = vars(parser.parse_args())
    captures, parts = given.pop("captures"), given.pop("parts")
    if not captures and parts is defaults["parts"]:
        parts = [part for part in parts if not PARTS[part].for_each_capture]
    if not captures and (needy := [part for part in parts if PARTS[part].for_each_capture]):
        parser.error(f"a capture is needed for {', '.join(needy)}")
    Path(given["out"]).mkdir(parents=True, exist_ok=True)
    outcomes = {}
    for part in parts:
        for capture in captures if PARTS[part].for_each_capture else [""]:
            options = Options(part=part, capture=capture, started=time.time(), **given)
            outcomes[f"{part} {capture}".strip()] = _run(options)
    print(f"\nThe results are in {given['out']}")
    for title, outcome in outcomes.items():
        print(f"{outcome:12}{title}")
    return 0 if set(outcomes.values()) <= {"done", "skipped"} else 1


def _run(options: Options) -> str:
    with Path(options.out, "log.txt").open("a", encoding="utf-8") as log:
        last_line = ""

        def show(line: str) -> None:
            nonlocal last_line
            if "| Saved: " in line:  # Blender says so of every frame
                return
            last_line = line or last_line
            print(line, flush=True)
            print(line, file=log, flush=True)

        show(f"\n## {options.part}: {PARTS[options.part].summary} {options.capture}".rstrip())
        command = [*python_command("scripts.benchmarks.bench"), json.dumps(asdict(options))]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            status = follow(command, options.limit, show, env=os.environ | ENVIRONMENT | temporary_in(scratch))
    outcome = {0: "done", SKIPPED_STATUS: "skipped", None: "out of time"}.get(status, "failed")
    reason = last_line if status else None
    Results(options).add("part", options.part, outcome=outcome, seconds=time.time() - options.started, reason=reason)
    return outcome


def _existing(text: str) -> str:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return str(Path(text).absolute())


def _capture(text: str) -> str:
    transforms = Path(text, "transforms.json")
    return _existing(str(transforms) if transforms.is_file() and not importlib.util.find_spec("pycolmap") else text)


def _preset(text: str) -> str:
    if not re.fullmatch(r"[a-z]+(:[1-9]\d*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not PRESET or PRESET:STEPS")
    return text


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description,
        epilog="parts:\n" + "\n".join(f"  {name:13}{part.summary}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def option(flag: str, summary: str, **details: Any) -> None:
        parser.add_argument(flag, help=f"{summary} (default: %(default)s)", **details)

    parser.add_argument("captures", type=_capture, nargs="*", metavar="CAPTURE")
    option("--parts", "what to run, in this order", nargs="+", choices=PARTS, metavar="PART")
    option("--out", "the folder that results are added to", type=lambda text: str(Path(text).absolute()))
    option("--limit", "seconds that a part may take", type=_count)
    option("--device", "where the kernels run", choices=["auto", "cuda", "cpu"])
    option("--tests", "chooses among the oracle tests, as pytest's -k does", default="test")
    option("--presets", "for commands and curves", type=_preset, nargs="+", metavar="PRESET[:STEPS]")
    option("--scene", "what stages, memory, start and frames train", type=_preset, default="standard")
    option("--max-size", "of the photos' longer side", type=_count, default=1600)
    option("--seed", "of training", type=int, default=0)
    option("--points", "scores along a curve", type=_count, default=20)
    option("--splats", "for memory and frames", type=_count, default=1_000_000)
    option("--frame", "of renders and generated photos", type=_count, nargs=2, default=[1920, 1080], metavar=("W", "H"))
    option("--counts", "of generated splats", type=_count, nargs="+", default=[100_000, 1_000_000])
    option("--photos", "of generated captures", type=_count, nargs="+", default=[20, 200])
    option("--ply", "a splat file to use in place of generated splats", type=_existing)
    option("--repeats", "of each feature's timing", type=_count, default=3)
    option("--only", "time the features that have one of these in their name", nargs="+", metavar="WORD")
    option("--usual-size", "for scale, in place of each job's own", type=_count)
    option("--cpu-time", "rank the gaps by CPU time, as on a busy machine", action="store_true")
    option("--peer-steps", "in place of a peer's usual number", type=_count)
    option("--peer-seconds", "stop a peer's training after this long", type=_count)
    option("--goal", "a PSNR at which to compare with the peers, besides their best", type=float)
    option("--litegs", "the folder of a built LiteGS", type=_existing)
    option("--opensplat", "an OpenSplat binary", type=_existing)
    option("--splat-transform", "the program of that name, from npm", type=_existing)
    option("--stop-at", "stop the peer of formats or poses at this many times our time", type=float)
    option("--blender", "a Blender binary, for enabling", type=_existing)
    return parser
