"""The zip works by itself in an empty Blender profile. This downloads the bundled wheels, once."""

import importlib.metadata
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.jobs import runtime
from splatsmith.addon.jobs.uv import find_uv
from splatsmith.addon.launch import PACKAGE_FOLDER as ROOT
from splatsmith.tests.synthetic import write_capture


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="builds the Linux zip")
def test_install_import_train_save_and_reopen(tmp_path):
    variables = {name: value for name, value in os.environ.items() if name not in ("SPLATSMITH_PYTHON", "PYTHONPATH")}
    variables |= {"BLENDER_USER_RESOURCES": str(tmp_path / "profile"), "SPLATSMITH_HOME": str(tmp_path / "home")}

    def run(*command):
        subprocess.run(command, cwd=tmp_path, env=variables, check=True)

    run(sys.executable, ROOT / "scripts/build.py", "--platform", "linux-x64", "--output", tmp_path)
    [archive] = tmp_path.glob("splatsmith-*-linux-x64.zip")
    uv, blender = find_uv(), tmp_path / "blender/bin/python"
    run(uv, "venv", "--python", sys.executable, "blender")
    bpy = [f"{name}=={importlib.metadata.version(name)}" for name in ("bpy", "numpy")]
    run(uv, "pip", "install", "--link-mode", "symlink", "--python", blender, *bpy)
    write_capture(tmp_path / "capture", radial=0.05)
    (tmp_path / "profile").mkdir()

    user = Path(__file__).with_name("first_use.py")
    run(blender, user, "install_and_train", archive, runtime.find_python())
    [trained] = map(read_ply, (tmp_path / "home").rglob("*.ply"))
    shutil.rmtree(tmp_path / "home")
    run(blender, user, "reopen_and_export")
    np.testing.assert_allclose(read_ply(tmp_path / "exported.ply").positions, trained.positions, atol=1e-5)
