"""Putting cameras with backgrounds into the scene, and seeing what training would make of them."""

from pathlib import Path

import bpy
import numpy as np

from splatsmith.addon.blender import cameras
from splatsmith.addon.blender.captures import members, tree
from splatsmith.addon.blender.captures.lineup import lineup_of
from splatsmith.addon.capture import read_capture
from splatsmith.addon.capture.edits import edited, empty_capture
from splatsmith.addon.formats.lineup import read_lineup, write_lineup

POINTS = np.random.default_rng(0).uniform(-0.7, 0.7, (30, 3))
UTM = np.array([[1, 0, 0, 512_345.678], [0, 1, 0, 5_412_345.678], [0, 0, 1, 312], [0, 0, 0, 1]])


def place_by_hand(camera, photo, frame_method="FIT"):
    object = cameras.to_blender(camera, "By Hand")
    bpy.context.scene.collection.objects.link(object)
    object.data.show_background_images = True
    background = object.data.background_images.new()
    background.image, background.frame_method = bpy.data.images.load(str(photo)), frame_method
    return object


def scene_lineup():
    return lineup_of(bpy.context, members.current(bpy.context))


def capture_to_train(folder):
    """By the worker's own steps, without its process."""
    write_lineup(file := folder / "lineup.json", scene_lineup())
    source = tree.source(members.current(bpy.context).parent)
    capture = read_capture(Path(source)) if source else empty_capture(file)
    return edited(capture, read_lineup(file), folder / "frames", lambda *_: None)
