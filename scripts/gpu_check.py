"""Checks and times the CUDA path, offline and from a bare checkout. docs/gpu-check.md explains the parts."""

import sys

from benchmarks.driver import main

PARTS = "device tests sanitizer stages commands curves memory frames gsplat-step gsplat litegs plot targets"

if __name__ == "__main__":
    presets = ["draft", "standard", "best", "paper"]
    sys.exit(main(__doc__, parts=PARTS.split(), presets=presets, device="cuda", limit=8 * 60, out="out/gpu-check"))
