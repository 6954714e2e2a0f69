"""The wheel holds the whole product and nothing else, and trains away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.launch import PACKAGE_FOLDER as ROOT
from splatsmith.tests.synthetic import write_capture


def test_an_installed_wheel_trains(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.whl", "build", "dist", "out"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-index", "--no-deps", "--no-build-isolation", source], cwd=tmp_path, check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name.removeprefix("splatsmith/") for name in archive.namelist() if ".dist-info/" not in name}
    product = [path for name in ("addon", "kernels") for path in (source / name).rglob("*") if path.is_file()]
    product = [path for path in product if path.parent.name != "testing"]
    assert packed == {path.relative_to(source).as_posix() for path in product} | {
        "__init__.py",
        "pyproject.toml",
        "requirements.txt",
    }

    subprocess.run([*pip, "install", "--no-index", "--no-deps", "--target", site, wheel], check=True)
    shutil.rmtree(source)
    write_capture(tmp_path / "capture")

    def installed(*command):
        return subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)}, text=True)

    assert str(site) in installed(sys.executable, "-c", "import splatsmith; print(splatsmith.__file__)")
    installed(site / "bin/splatsmith", "train", "capture", "--output", "scene.ply", "--preset", "paper", "--steps", "3")
    assert len(read_ply(tmp_path / "scene.ply"))
