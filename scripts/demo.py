"""Trains a small Blender scene, or your own capture, into a .blend, a PLY, a picture and a video."""

from __future__ import annotations

import argparse
import itertools
import shutil
import sys
from pathlib import Path

import environment

BACKDROP = (0.012, 0.014, 0.018)  # linear
VIDEO_SIZE = (960, 540)
VIDEO_FRAMES = 96


def capture_toadstools(folder: Path, photos: int, size: int) -> None:
    import bpy
    import toadstools

    for object in toadstools.build():
        object.select_set(True)
    print(f"Rendering {photos} photos of the scene", flush=True)
    bpy.ops.splatsmith.capture_scene(
        filepath=str(folder), photos=photos, size=size, lowest_angle=-15, then_import=False
    )
    bpy.ops.wm.read_homefile(use_empty=True)  # what follows has only the photos to go by


def train(capture: Path, folder: Path, preset: str, steps: int) -> None:
    import bpy

    bpy.ops.splatsmith.import_capture(filepath=str(capture))
    bpy.ops.splatsmith.train(preset=preset, steps=steps)
    bpy.ops.splatsmith.export_splats(filepath=str(folder / "splat.ply"), as_placed=False)
    shutil.rmtree(Path(bpy.context.object["splatsmith_result"]["output"]).parent)  # the run's own copy of the PLY


def shoot(folder: Path, frames: int) -> None:
    import bpy

    bpy.ops.splatsmith.orbit(length=frames)
    scene, render = bpy.context.scene, bpy.context.scene.render
    scene.world = bpy.data.worlds.new("Backdrop")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = *BACKDROP, 1
    render.engine = "SPLATSMITH"
    render.resolution_x, render.resolution_y = VIDEO_SIZE
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "splat.blend"))

    print(f"Rendering a picture and {frames} frames of video", flush=True)
    scene.splatsmith_render.method = "kernels"  # whatever could train can run these, with or without a display
    render.filepath = str(folder / "splat.png")
    bpy.ops.render.render(write_still=True)
    render.image_settings.media_type = "VIDEO"
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = "MPEG4", "H264", "HIGH"
    render.filepath = str(folder / "splat.mp4")
    bpy.ops.render.render(animation=True)


def new_folder(parent: Path, name: str) -> Path:
    folders = (parent / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def main() -> None:
    from splatsmith.addon.settings import TrainSettings

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", nargs="?", type=Path, help="a COLMAP project or a transforms.json to train instead")
    parser.add_argument("--preset", default="standard", choices=dict(TrainSettings.declared())["preset"].choices)
    parser.add_argument("--steps", type=int, default=0, help="default: the preset's")
    parser.add_argument("--photos", type=int, default=60, help="of the built-in scene (default: 60)")
    parser.add_argument("--size", type=int, default=400, help="of those photos, in pixels (default: 400)")
    parser.add_argument("--frames", type=int, default=VIDEO_FRAMES, help=f"of the video (default: {VIDEO_FRAMES})")
    parser.add_argument("--output", type=Path, default=environment.ROOT / "out", metavar="FOLDER", help="default: out")
    arguments = parser.parse_args()

    import bpy

    import splatsmith

    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    folder = new_folder(arguments.output.absolute(), "demo")
    capture = arguments.capture.absolute() if arguments.capture else folder / "toadstools"
    try:
        if not arguments.capture:
            capture_toadstools(capture, arguments.photos, arguments.size)
        train(capture, folder, arguments.preset, arguments.steps)
        shoot(folder, arguments.frames)
    except RuntimeError as error:  # how an operator reports
        print(str(error).strip(), file=sys.stderr)
        sys.exit(2)
    finally:
        splatsmith.unregister()
    print(f"\nThe results are in {folder}:")
    print("  splat.png     a picture of the splat")
    print("  splat.mp4     an orbit around it")
    print("  splat.blend   the splat, its cameras and the orbit; open it in a Blender that has the extension")
    print("  splat.ply     for any splat viewer, in the capture's coordinates")


if __name__ == "__main__":
    environment.enter()
    main()
