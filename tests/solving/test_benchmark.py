import re
import subprocess
import sys

from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.tests.solvable import walk, write_photos
from splatsmith.tests.synthetic import write_colmap


def test_the_benchmark_compares_with_the_true_poses_and_stops_the_default(tmp_path):
    write_photos(tmp_path / "images", 6)
    write_colmap(tmp_path / "sparse", [(f"{index:03}.jpg", camera) for index, camera in enumerate(walk(6))])
    script = PACKAGE_FOLDER / "scripts/benchmarks/poses.py"
    output = subprocess.check_output([sys.executable, "-X", "utf8", script, tmp_path, "--stop-at", "0.01"]).decode()
    position, rotation = re.search(r"\| 6 of 6 \| \S+ \| (\S+)% \| (\S+)° \|", output).groups()
    assert float(position) < 2
    assert float(rotation) < 2
    assert "| over 0.01x |" in output
