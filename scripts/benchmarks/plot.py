"""Held-out PSNR against time."""

from pathlib import Path

from matplotlib.figure import Figure

from .bench import Bench, Skipped
from .targets import PEERS


def plot(bench: Bench) -> None:
    curves = bench.results.table("curve")
    if not curves:
        raise Skipped("there are no curves yet")

    capture = Path(bench.options.capture)
    title = capture.name if capture.is_dir() else capture.parent.name
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        seconds, psnr = ([point[key] for point in points] for key in ("seconds", "psnr"))
        axes.plot(seconds, psnr, ".--" if name in PEERS else ".-", label=name)
    axes.set(title=title, xscale="log", xlabel="Seconds of training, without scoring", ylabel="Held-out PSNR (dB)")
    axes.grid(which="both", alpha=0.3)
    axes.legend()
    path = Path(bench.options.out, f"psnr-{title}.png")
    figure.savefig(path, dpi=130)
    print(f"Wrote {path}")
