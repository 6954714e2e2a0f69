"""Builds the extension's zips: dist/splatsmith-VERSION-PLATFORM.zip."""

from __future__ import annotations

import argparse
import hashlib
import importlib.metadata
import json
import shutil
import sys
import tempfile
from pathlib import Path

import environment
from environment import BUNDLED, ROOT, run

# Blender's name for a platform -> the wheel tags that run there.
PLATFORMS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_14_0_arm64"],
}
PYTHON_VERSIONS = ["3.13", "3.14"]  # blender.org's builds, and those of Linux distributions
FOLDERS = ["addon", "kernels"]
FILES = ["__init__.py", "LICENSE", "pyproject.toml", "requirements.txt"]  # the last two say what the runtime is


def download_wheels(platform: str) -> list[Path]:
    folder = ROOT / "wheels" / platform
    stamp = folder / "downloaded-from"
    digest = hashlib.sha256(repr([BUNDLED.read_bytes(), PLATFORMS[platform], PYTHON_VERSIONS]).encode()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        shutil.rmtree(folder, ignore_errors=True)
        download: list[str | Path] = [sys.executable, "-m", "pip", "download", "-r", BUNDLED, "-d", folder]
        options = ["--quiet", "--no-deps", "--only-binary=:all:", *(f"--platform={tag}" for tag in PLATFORMS[platform])]
        for version in PYTHON_VERSIONS:
            run(*download, *options, "--python-version", version)
        stamp.write_text(digest)
    return sorted(folder.glob("*.whl"))


def extension_tool(*arguments: str | Path) -> None:
    """What `blender -c extension` runs."""
    tool = next(file for file in importlib.metadata.files("bpy") or [] if file.name == "blender_ext.py")
    run(sys.executable, Path(tool.locate()), *arguments)


def build(platform: str, folder: Path) -> Path:
    import tomllib

    manifest = (ROOT / "blender_manifest.toml").read_text("utf-8")
    archive = folder / f"splatsmith-{tomllib.loads(manifest)['version']}-{platform}.zip"
    wheels = download_wheels(platform)
    with tempfile.TemporaryDirectory() as temporary:
        staged = Path(temporary)
        for name in FOLDERS:
            shutil.copytree(ROOT / name, staged / name, ignore=shutil.ignore_patterns("testing"))
        for name in FILES:
            shutil.copy(ROOT / name, staged)
        (staged / "wheels").mkdir()
        for wheel in wheels:
            shutil.copy(wheel, staged / "wheels")
        added = {"platforms": [platform], "wheels": [f"./wheels/{wheel.name}" for wheel in wheels]}
        lines = [f"{key} = {json.dumps(value, indent=4)}" for key, value in added.items()]
        (staged / "blender_manifest.toml").write_text("\n".join([*lines, manifest]), "utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        extension_tool("build", "--source-dir", staged, "--output-filepath", archive)
    extension_tool("validate", archive)
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, action="append", help="build only this one (default: all)")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist")
    arguments = parser.parse_args()
    for platform in arguments.platform or PLATFORMS:
        print(build(platform, arguments.output.absolute()))


if __name__ == "__main__":
    environment.enter()
    main()
