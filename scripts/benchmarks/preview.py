"""What the live preview costs training: the same run with and without it, in turns.

Run it with a Python that has bpy and the training runtime. There is no window, so each time that the preview changes,
Blender's viewport and our draw handler draw off screen, on the thread that follows the job.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import bpy
import gpu

import splatsmith
from splatsmith.addon.blender.background import runner, state
from splatsmith.addon.blender.train.operator import SPLATSMITH_OT_train
from splatsmith.addon.blender.viewport.previews import previews
from splatsmith.scripts.benchmarks.viewport import Screen

WARM_UP_STEPS = 20


def train(preset: str, steps: int, screen: Screen | None) -> tuple[float, int]:
    """Seconds of training, and how many previews were drawn."""
    SPLATSMITH_OT_train.clicked = screen is not None  # Blender invokes no operator without a window
    bpy.ops.splatsmith.train(preset=preset, steps=steps)
    shown, count = None, 0
    while screen and runner.tick() and state.running:
        if (preview := next(iter(previews.values()), None)) is not shown:
            screen.frame_seconds(0)
            shown, count = preview, count + 1
        time.sleep(runner.POLL_SECONDS)
    if errors := [message.text for message in state.messages if message.is_error]:
        raise SystemExit(errors[0])
    splat = bpy.context.view_layer.objects.active
    seconds = splat["splatsmith_result"]["training_seconds"]
    bpy.data.pointclouds.remove(splat.data)
    return seconds, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--preset", default="draft")
    parser.add_argument("--steps", type=int, default=0, help="default: the preset's")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080], metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    gpu.init()
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with tempfile.TemporaryDirectory() as home, bpy.context.temp_override(area=area, region=area.regions[-1]):
        os.environ["SPLATSMITH_HOME"] = home  # for the runs' results
        splatsmith.register()
        try:
            bpy.ops.splatsmith.import_capture(filepath=str(arguments.capture.absolute()))
            screen = Screen(*arguments.size)
            train(arguments.preset, WARM_UP_STEPS, screen)
            runs = [train(arguments.preset, arguments.steps, each) for each in (None, screen) * arguments.rounds]
        finally:
            splatsmith.unregister()
    plain, live = (statistics.median(seconds for seconds, _ in runs[first::2]) for first in (0, 1))
    print(f"\nBlender {bpy.app.version_string}, {gpu.platform.backend_type_get()}, {gpu.platform.renderer_get()}")
    print("\n| Without a preview | With one | Previews drawn | Cost |\n" + "|---" * 4 + "|")
    print(f"| {plain:.1f} s | {live:.1f} s | {runs[-1][1]} | {live / plain - 1:.1%} |")


if __name__ == "__main__":
    main()
