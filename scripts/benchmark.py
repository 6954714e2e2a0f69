"""Times each feature and, given captures, training to quality. docs/gpu-check.md explains the parts."""

import importlib.util
import sys

import environment

TRAINING = "device stages commands curves memory start opensplat plot targets"
FEATURES = "interfaces formats editing viewport render enabling gaps"

if __name__ == "__main__":
    if not importlib.util.find_spec("torch"):  # an interpreter that has it is used as it is
        environment.enter()
    from benchmarks.driver import main

    parts, presets = f"{TRAINING} {FEATURES}".split(), ["draft", "standard", "best", "paper:7000"]
    sys.exit(main(__doc__, parts=parts, presets=presets, device="auto", limit=None, out="out/benchmark"))
