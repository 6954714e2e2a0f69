"""What Blender's start has to wait for."""

import json
import subprocess
import sys

DAY_WITHOUT_SPLATS = """
import json, sys
import bpy
import splatsmith

splatsmith.register()
bpy.ops.wm.read_homefile()
bpy.ops.mesh.primitive_monkey_add("EXEC_DEFAULT", True)
bpy.context.scene.frame_set(2)
bpy.context.scene.render.engine, bpy.context.scene.render.resolution_percentage = "CYCLES", 1
bpy.context.scene.cycles.samples, bpy.context.scene.cycles.use_denoising = 1, False
bpy.ops.render.render()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
splatsmith.addon.blender.viewport.handler.draw(bpy.context)
splatsmith.unregister()
print("loaded", json.dumps({name: "np" in vars(each) for name, each in sys.modules.items() if "splatsmith" in name}))
"""


def test_a_file_without_splats_loads_neither_numpy_nor_the_job_client(tmp_path):
    command = [sys.executable, "-c", DAY_WITHOUT_SPLATS, tmp_path / "plain.blend"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    loaded = json.loads(next(line for line in lines if line.startswith("loaded ")).removeprefix("loaded "))
    assert "splatsmith.addon.blender.panels" in loaded
    assert "splatsmith.addon.jobs" not in loaded
    assert not [name for name, uses_numpy in loaded.items() if uses_numpy]  # the bpy module loads it, Blender does not
