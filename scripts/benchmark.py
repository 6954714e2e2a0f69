"""Measures time to quality, and where the time and memory go. docs/gpu-check.md explains the parts."""

import sys

from benchmarks.driver import main

PARTS = "device stages commands curves memory start opensplat plot targets"

if __name__ == "__main__":
    presets = ["draft", "standard", "best", "paper:7000"]
    sys.exit(main(__doc__, parts=PARTS.split(), presets=presets, device="auto", limit=None, out="out/benchmark"))
