"""A user's first visit to Blender, and their second. test_zip.py runs this in an interpreter that has only bpy."""

import importlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import bpy

ADDON = "bl_ext.user_default.splatsmith"


def install_and_train(archive, python):
    assert not any(importlib.util.find_spec(name) for name in ("PIL", "plyfile", "pycolmap", "splatsmith", "torch"))
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    bpy.ops.splatsmith.import_capture(filepath=str(Path("capture").absolute()))

    jobs = f"{ADDON}.addon.jobs"
    assert importlib.import_module(f"{jobs}.runtime").find_python() is None
    subprocess.run([importlib.import_module(f"{jobs}.uv").find_uv(), "--version"], check=True)

    bpy.context.preferences.addons[ADDON].preferences.python = python
    bpy.ops.splatsmith.train(preset="paper", steps=5)
    assert not {"torch", "pycolmap"} & sys.modules.keys()
    bpy.context.object.name = "Trained"
    bpy.ops.wm.save_userpref()
    bpy.ops.wm.save_as_mainfile(filepath=str(Path("scene.blend").absolute()))


def reopen_and_export():
    bpy.ops.wm.read_userpref()
    bpy.ops.wm.open_mainfile(filepath=str(Path("scene.blend").absolute()))
    assert bpy.context.object.name == "Trained"
    assert sum("splatsmith_photo" in object for object in bpy.data.objects) == 12
    bpy.ops.splatsmith.export_splats(filepath=str(Path("exported.ply").absolute()), as_placed=False)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
