"""The results so far, side by side with what they are measured against, and the targets for their ratios."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .bench import Bench, Skipped
from .results import Results, Row

# How many times sooner we want to be, and whether the time before the first step counts.
PEERS = {"gsplat": (60, False), "LiteGS": (4, False), "OpenSplat": (50, True)}
FASTER_THAN_GSPLAT = {"render plus gradient": 3, "a whole step": 5}
H100_LOOP_SECONDS = 4
H100_FRAMES_A_SECOND = 1500
GB_A_MILLION = 0.8


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: float
    other: float
    result: float  # a ratio or a difference; higher is better
    target: float
    lower_bound: bool = False

    @property
    def verdict(self) -> str:
        return "met" if self.result >= self.target else "open" if self.lower_bound else "missed"


def less(name: str, ours: float, other: float, target: float = 1, lower_bound: bool = False) -> Comparison:
    return Comparison(name, ours, other, other / ours if ours > 0 else math.inf, target, lower_bound)


def above(name: str, ours: float, other: float, target: float = 0) -> Comparison:
    return Comparison(name, ours, other, ours - other, target)


def races(curves: Mapping[str, Sequence[Row]], goal: float | None) -> Iterator[Comparison]:
    """The time to equal PSNR, by the first point that has it. A peer that never got there gives a lower bound."""
    ours = [point for name, points in curves.items() if name not in PEERS for point in points]
    for peer, (target, whole_command) in PEERS.items():
        if not ours or not (theirs := curves.get(peer)):
            continue
        our_best, their_best = (max(point["psnr"] for point in points) for points in (ours, theirs))
        levels = {their_best: "its best" if theirs[-1]["final"] else "its best when stopped"}
        if our_best < their_best or not (theirs[-1]["final"] or goal):
            levels.setdefault(our_best, "our best")
        if goal:
            levels.setdefault(goal, "the goal")
        for level, meaning in levels.items():
            our_time, their_time = (
                [p["seconds"] + whole_command * p["startup"] for p in points if p["psnr"] >= level]
                for points in (ours, theirs)
            )
            spent = theirs[-1]["seconds"] + whole_command * theirs[-1]["startup"]
            name = f"seconds to {level:.2f} dB ({meaning}), beside {peer}"
            yield less(name, min(our_time, default=math.inf), min(their_time, default=spent), target, not their_time)


def comparisons(results: Results, goal: float | None) -> Iterator[Comparison]:
    def last(table: str) -> dict[str, Row]:
        return {name: rows[-1] for name, rows in results.table(table).items()}

    row: Row | None
    for name, row in last("beside gsplat").items():
        if name in FASTER_THAN_GSPLAT:
            yield less(f"ms of {name}, beside gsplat", row["ms"], row["gsplat_ms"], FASTER_THAN_GSPLAT[name])
    yield from races(results.table("curve"), goal)

    commands = last("command")
    standard, best, short_paper, paper = map(commands.get, ("standard", "best", "paper:7000", "paper"))
    if standard and standard["peak_GPU_GB"]:
        yield less("seconds of standard's loop, beside an H100's goal", standard["loop_seconds"], H100_LOOP_SECONDS)
    if standard and paper:
        yield above("PSNR of standard, over paper", standard["psnr"], paper["psnr"])
    for row, speed, gain in ((standard, 5, 1), (best, 1, 1.5)):
        if row and short_paper:
            name = row["name"]
            yield less(f"seconds of {name}, beside paper:7000", row["seconds"], short_paper["seconds"], speed)
            yield above(f"PSNR of {name}, over paper:7000", row["psnr"], short_paper["psnr"], gain)
            yield above(f"SSIM of {name}, over paper:7000", row["ssim"], short_paper["ssim"])

    if (row := last("frames").get("replayed")) and (row["splats"], row["size"]) == (1_000_000, "1920x1080"):
        yield less("ms of 1M splats at 1080p, beside an H100's goal", 1e3 / row["a_second"], 1e3 / H100_FRAMES_A_SECOND)
    for name, row in last("memory").items():
        yield less(f"GB a million splats of {name}, beside the goal", row["GB_a_million"], GB_A_MILLION)
    if row := last("start").get("first job"):
        yield less("seconds to the first step, beside decoding", row["seconds"], row["decoding_seconds"])


def targets(bench: Bench) -> None:
    found = list(comparisons(bench.results, bench.options.goal))
    if not found:
        raise Skipped("no result so far has a target")
    for each in found:
        sides = {"ours": each.ours, "other": each.other, "result": each.result}
        bound = "at least" if each.lower_bound else None
        bench.results.add("target", each.name, **sides, bound=bound, target=each.target, verdict=each.verdict)
