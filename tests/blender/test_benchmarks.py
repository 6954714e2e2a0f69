"""The benchmarks that run in Blender."""

import subprocess
import sys

import bpy
import pytest

from splatsmith.addon.launch import PACKAGE_FOLDER


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="they compare with Blender's own splats")
@pytest.mark.parametrize("name", ["viewport", "render"])
def test_a_benchmark_prints_a_row_for_its_splats(name):
    script = PACKAGE_FOLDER / f"scripts/benchmarks/{name}.py"
    output = subprocess.check_output([sys.executable, script, "--counts", "123", "--size", "24", "16"], text=True)
    assert "\n| 123 | " in output
