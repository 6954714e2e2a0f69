import subprocess
import sys

import bpy
import pytest

from splatsmith.addon.launch import PACKAGE_FOLDER


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="it compares with Blender's own importer")
def test_it_times_the_import_and_finds_reordered_splats_again():
    script, options = PACKAGE_FOLDER / "scripts/benchmarks/formats.py", "--count 123 --repeats 1 --suffixes .splat"
    output = subprocess.check_output([sys.executable, script, *options.split()], text=True)
    assert "\n| PLY import | " in output
    [row] = [line for line in output.splitlines() if line.startswith("| Splat to PLY")]
    assert row.split(" | ")[5].startswith("0, ")  # a .splat's positions are exact
