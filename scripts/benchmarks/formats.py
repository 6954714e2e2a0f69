"""PLY import beside Blender 5.3's own importer, and each conversion beside splat-transform on the CPU.

A conversion is a whole command, from its start to its exit, with the default options. Both programs read the same file.
An error is the RMS difference from the original PLY, on a sample.
"""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from scipy.spatial import KDTree

from splatsmith.addon.formats.any_format import read_splats, write_splats
from splatsmith.addon.formats.axes import turned_up
from splatsmith.addon.formats.table import FORMATS, format_named
from splatsmith.addon.splats import SH_CONSTANT, Splats
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import transformed

from . import raw
from .bench import Bench
from .generated import shell
from .in_blender import OURS, addon, need_blenders_splats, operator_timing
from .processes import SPLATSMITH, floor_command, run

SUFFIXES = [each.suffixes[0] for each in FORMATS]
PEER_WRITES = {".ply", ".compressed.ply", ".sog", ".spz", ".glb"}
PEER_READS = PEER_WRITES | {".splat"}
SAMPLE = 20_000
CANDIDATES = 8  # nearest splats, among which a reordered one is told by its shape and colour
HALF_TURNS = [np.diag([x, y, x * y, 1.0]) for x in (1, -1) for y in (1, -1)]


class Original:
    def __init__(self, splats: Splats) -> None:
        self._splats, self._tree = splats, KDTree(splats.positions, balanced_tree=False, compact_nodes=False)

    def errors(self, path: Path) -> dict[str, float]:
        """That of colour is in 8-bit levels, from all directions."""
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
        differences = {
            "position": found.positions - truth.positions,
            "log_scale": np.log(found.scales / truth.scales),
            "degrees": np.degrees(4 * np.arcsin(np.minimum(*gaps) / 2)),
            "opacity": found.opacities - truth.opacities,
            "colour": 255 * SH_CONSTANT * np.linalg.norm(colours, axis=1),
        }
        return {name: math.sqrt(np.mean(np.square(each, dtype=float))) for name, each in differences.items()}


def convert(bench: Bench, source: Path, output: Path, size: str, peer_can: bool) -> Iterator[tuple[str, Path]]:
    """Times one conversion, and gives each program's file."""
    name = f"{format_named(source).name} to {format_named(output).name}"
    ours = bench.fastest(partial(run, [*SPLATSMITH, "convert", source, output]))
    yield name, output
    if not (peer_can and (peer := bench.options.splat_transform)):
        larger = max(source, output, key=lambda path: path.stat().st_size)
        floor = bench.fastest(partial(run, floor_command(raw.copy, larger)))
        bench.add_gap(name, size, ours, "start Python, copy", floor)
        return
    theirs = output.with_name(f"theirs{format_named(output).suffixes[0]}")
    other, finished = bench.peer_timing([peer, "-g", "cpu", "-w", source, theirs], ours, bench.options.repeats)
    bench.add_gap(name, size, ours, "splat-transform" + ", stopped" * (not finished), other)
    if finished:
        yield f"{name}, by splat-transform", theirs


def measure(bench: Bench, ply: Path, folder: Path) -> None:
    splats, errors = read_splats(ply), {}
    original, size = Original(splats), f"{len(splats):,} splats"
    importers = OURS.import_splats, bpy.ops.wm.ply_import
    ours, blenders = (operator_timing(bench, partial(importer, filepath=str(ply))) for importer in importers)
    bench.add_gap("PLY import", size, ours, "Blender's importer", blenders)
    for suffix in filter(bench.wants, SUFFIXES):
        written = folder / f"ours{suffix}"
        steps = [(ply, written, suffix in PEER_WRITES), (written, folder / "back.ply", suffix in PEER_READS)]
        for source, output, peer_can in steps[: 1 if suffix == ".ply" else 2]:
            for name, file in convert(bench, source, output, size, peer_can):
                errors[name] = {"MB": file.stat().st_size / 1e6, **original.errors(file)}
    for name, values in errors.items():
        bench.results.add("errors", name, size=size, **values)


def formats(bench: Bench) -> None:
    need_blenders_splats()
    with addon(bench), tempfile.TemporaryDirectory() as name:
        if bench.options.ply:
            measure(bench, Path(bench.options.ply), Path(name))
            return
        for count in bench.options.counts:
            write_splats(ply := Path(name, "generated.ply"), shell(count))
            measure(bench, ply, Path(name))
