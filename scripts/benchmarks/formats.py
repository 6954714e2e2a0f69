"""PLY import beside Blender 5.3's own importer, and each conversion beside splat-transform on the CPU.

Run it with a Python that has bpy 5.3. A conversion is a whole command, from its start to its exit, with the default
options. Both programs read the same file. An error is the RMS difference from the original PLY, on a sample.
"""

import argparse
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from scipy.spatial import KDTree

import splatsmith
from splatsmith.addon.formats.axes import turned_up
from splatsmith.addon.formats.table import FORMATS, format_named, read_splats, write_splats
from splatsmith.addon.launch import python_command
from splatsmith.addon.splats import SH_CONSTANT, Splats
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import transformed
from splatsmith.scripts.benchmarks.processes import follow
from splatsmith.scripts.benchmarks.viewport import shell

SUFFIXES = [each.suffixes[0] for each in FORMATS]
PEER_WRITES = {".ply", ".compressed.ply", ".sog", ".spz", ".glb"}
PEER_READS = PEER_WRITES | {".splat"}
CONVERT = [*python_command("addon.worker.cli"), "convert"]
SAMPLE = 20_000
CANDIDATES = 8  # nearest splats, among which a reordered one is told by its shape and colour
HALF_TURNS = [np.diag([x, y, x * y, 1.0]) for x in (1, -1) for y in (1, -1)]


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    cpu_seconds: float
    is_finished: bool = True

    def __str__(self) -> str:
        return f"{'' if self.is_finished else 'stopped at '}{self.seconds:.2f} s ({self.cpu_seconds:.2f})"


def timed(work: Callable[[], object]) -> Timing:
    """`work` returns None if it was stopped."""
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    result = work()
    return Timing(time.perf_counter() - start, sum(os.times()[:4]) - cpu_start, result is not None)


def run(command: Sequence[object], limit: float | None = None) -> int | None:
    lines: list[str] = []
    status: int | None = follow(command, limit, lines.append)
    if status:
        raise SystemExit("\n".join([f"{command} failed:", *lines]))
    return status


class Original:
    def __init__(self, splats: Splats) -> None:
        self._splats, self._tree = splats, KDTree(splats.positions, balanced_tree=False, compact_nodes=False)

    def errors(self, path: Path) -> str:
        """In position, log scale, degrees of rotation, opacity and 8-bit levels of colour from all directions."""
        original, whole = self._splats, read_splats(path)
        sample = subset(whole, slice(None, None, len(whole) // SAMPLE + 1))
        # The programs disagree on some formats' axes, which is no error of precision.
        turns = [replace(transformed(sample, turn), up=sample.up) for turn in HALF_TURNS]
        frames = [*turns, *(turned_up(each, original.up) for each in turns)]
        found = min(frames, key=lambda each: np.median(self._tree.query(each.positions[:100])[0]))
        distances, rows = self._tree.query(found.positions, CANDIDATES)
        unlike = distances / (10 * np.median(distances[:, 0]) + 1e-20)
        unlike += np.abs(np.log(original.scales[rows] / found.scales[:, None])).sum(2)
        unlike += np.abs(original.harmonics[rows, 0] - found.harmonics[:, :1]).sum(2)
        truth = subset(original, rows[np.arange(len(rows)), unlike.argmin(1)])
        gaps = (np.linalg.norm(found.rotations + sign * truth.rotations, axis=1) for sign in (1, -1))
        colours = truth.harmonics.copy()
        colours[:, : found.harmonics.shape[1]] -= found.harmonics
        differences = (
            found.positions - truth.positions,
            np.log(found.scales / truth.scales),
            np.degrees(4 * np.arcsin(np.minimum(*gaps) / 2)),
            found.opacities - truth.opacities,
            255 * SH_CONSTANT * np.linalg.norm(colours, axis=1),
        )
        return ", ".join(f"{math.sqrt(np.mean(np.square(each, dtype=float))):.2g}" for each in differences)


def conversions(ply: Path, folder: Path, options: argparse.Namespace) -> Iterator[str]:
    splats, small = read_splats(ply), folder / "small.ply"
    write_splats(small, subset(splats, slice(100)))
    original = Original(splats)
    for suffix in options.suffixes:
        written = folder / f"ours{suffix}"
        for source, output in (small, written), (written, folder / "back.ply"):  # fills the cache of bytecode
            run([*CONVERT, source, output])
        steps = [(ply, written, suffix in PEER_WRITES), (written, folder / "back.ply", suffix in PEER_READS)]
        for source, output, peer_can in steps[: 1 if suffix == ".ply" else 2]:
            ours = min(timed(partial(run, [*CONVERT, source, output])) for _ in range(options.repeats))
            cells = [f"{format_named(source).name} to {format_named(output).name}", str(ours), "", ""]
            results = [output]
            if options.splat_transform and peer_can:
                theirs = folder / f"theirs{format_named(output).suffixes[0]}"
                work = partial(
                    run, [options.splat_transform, "-g", "cpu", "-w", source, theirs], options.stop_at * ours.seconds
                )
                peer = timed(work)
                if peer.is_finished:
                    peer = min([peer, *(timed(work) for _ in range(options.repeats - 1))])
                    results.append(theirs)
                cells[2:] = str(peer), f"{'' if peer.is_finished else 'over '}{peer.seconds / ours.seconds:.1f}x"
            cells.append(" / ".join(f"{path.stat().st_size / 1e6:.1f}" for path in results))
            yield f"| {' | '.join([*cells, *(original.errors(path) for path in results), ''][:7])} |"


def imports(ply: Path, repeats: int) -> str:
    def once(importer: Callable[..., object]) -> Timing:
        timing = timed(lambda: (importer(filepath=str(ply)), bpy.context.view_layer.update()))
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.pointclouds])
        return timing

    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    rounds = [(once(bpy.ops.splatsmith.import_splats), once(bpy.ops.wm.ply_import)) for _ in range(repeats)]
    splatsmith.unregister()
    ours, theirs = map(min, zip(*rounds, strict=True))
    return f"| PLY import | {ours} | {theirs} | {theirs.seconds / ours.seconds:.1f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--ply", type=Path, help="a scene to use, in place of a generated one")
    parser.add_argument("--splat-transform", type=Path, metavar="PROGRAM", help="the peer, from npm")
    parser.add_argument("--stop-at", type=float, default=math.inf, metavar="N", help="stop it at N times our time")
    parser.add_argument("--suffixes", nargs="*", choices=SUFFIXES, default=SUFFIXES)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()
    if bpy.app.version < (5, 3):
        parser.error("Blender imports splats itself only from 5.3 on")

    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, which a checkout may be set not to keep.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/bytecode")
        ply = options.ply or Path(folder, "generated.ply")
        if not options.ply:
            write_splats(ply, shell(options.count))
        row = imports(ply, options.repeats)
        print(f"\n{len(read_splats(ply)):,} splats; {os.cpu_count()} threads. In brackets: CPU seconds\n")
        print(f"| | Splatsmith | Blender {bpy.app.version_string} | Speed |", "|---" * 4 + "|", row, sep="\n")
        print("\nErrors: position, log scale, rotation in degrees, opacity, colour in 8-bit levels\n")
        print(
            "| Conversion | Splatsmith | splat-transform | Speed | MB | Our errors | Its errors |",
            "|---" * 7 + "|",
            sep="\n",
        )
        for row in conversions(ply, Path(folder), options):
            print(row, flush=True)


if __name__ == "__main__":
    main()
