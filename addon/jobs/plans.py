"""Which wheels make the runtime, and how large they are. Planning downloads none of them."""

import re
import sys
import sysconfig
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..launch import PACKAGE_FOLDER
from . import runtime, uv
from .builds import BUILDS, build_for, find_card, indexes_for
from .downloads import Wheel, size_of
from .reporter import Reporter

# Blender's name for a platform -> Python's and uv's.
PLATFORMS = {
    "linux-x64": ("linux", "x86_64-manylinux_2_28"),
    "windows-x64": ("win32", "x86_64-pc-windows-msvc"),
    "macos-arm64": ("darwin", "aarch64-apple-darwin"),
}
# Blender's own version, so that the same wheels serve where the runtime has to rest on Blender's Python.
PYTHON_VERSION = sysconfig.get_python_version()


@dataclass(frozen=True)
class Request:
    """By default, what suits this machine, from the network."""

    folder: Path | None = None  # of wheels, in place of the network
    build: str | None = None
    platform: str | None = None
    python_version: str = PYTHON_VERSION


@dataclass(frozen=True)
class Plan:
    build: str
    wheels: list[Wheel]
    folder: Path | None  # where they are already
    remark: str = ""  # why it is not the best one

    @property
    def size(self) -> int:
        return sum(wheel.size for wheel in self.wheels)

    @property
    def purpose(self) -> str:
        return "the CPU" if self.build == "cpu" else f"an NVIDIA card, with CUDA {self.build[2:4]}"

    def missing_from(self, folder: Path) -> int:
        """Bytes still to download."""
        return max(0, self.size - sum(wheel.bytes_in(folder) for wheel in self.wheels))


def make_plan(request: Request, reporter: Reporter) -> Plan:
    reporter.stage("Reading the wheels" if request.folder else "Finding the size")
    if request.folder and not any(request.folder.glob("*.whl")):
        raise InputError(f"{request.folder}: is not a folder of .whl files")
    *preferred, last = _choices(request)
    for build, index, remark in preferred:
        try:
            return Plan(build, _resolve(request, build, index, reporter), request.folder, remark)
        except uv.InstallError:
            continue
    build, index, remark = last
    return Plan(build, _resolve(request, build, index, reporter), request.folder, remark)


def _choices(request: Request) -> list[tuple[str, str | None, str]]:
    """Best first: a build, the index of its torch, and what to tell the user if it comes to that one."""
    card = None if request.build or request.platform else find_card()
    build = request.build or build_for(card)
    remark = card.fault if card else ""
    if request.folder:
        on_cpu = ("cpu", None, f"The folder lacks the wheels for this card's build, {build}, so the CPU will train.")
        return [(build, None, remark), *[on_cpu] * (card is not None and build != "cpu")]
    best, *others = indexes_for(build, PLATFORMS[request.platform][0] if request.platform else sys.platform)
    larger = f"{remark} PyTorch's own index is out of reach, so this is PyPI's far larger build.".strip()
    return [(build, best, remark), *((build, index, larger) for index in others)]


def _resolve(request: Request, build: str, index: str | None, reporter: Reporter) -> list[Wheel]:
    command = [uv.find_uv(), "pip", "compile", "-", "--format=pylock.toml", "--only-binary=:all:", "--no-cache"]
    command += ["--python", sys.executable, "--python-version", request.python_version]
    if request.platform:
        command += ["--python-platform", PLATFORMS[request.platform][1]]
    if request.folder:  # as a URL, since uv splits a path at its commas
        command += ["--offline", "--no-index", "--find-links", request.folder.absolute().as_uri()]
    if index:
        command += ["--torch-backend", index]
    lock = uv.run(command, reporter, "\n".join(_pinned([*runtime.requirements(), *BUILDS[build]])))
    # Every wheel listed runs on the platform. The last is the one for its newest release.
    return [_wheel(package["wheels"][-1]) for package in tomllib.loads(lock)["packages"]]


def _wheel(entry: dict[str, Any]) -> Wheel:
    url = entry.get("url") or (runtime.home() / entry["path"]).as_uri()
    return Wheel(url, entry.get("size") or size_of(url), entry.get("hashes", {}).get("sha256"))


def _pinned(requirements: list[str]) -> list[str]:
    """With the versions that this release was tested with. An index may stop at an older torch, which sets CUDA's."""
    lock = (PACKAGE_FOLDER / "requirements.txt").read_text("utf-8")
    tested = dict(re.findall(r"^(?!nvidia-)([\w.-]+)==([\w.]+)", lock, re.MULTILINE))
    names = [name for name in map(runtime.package_name, requirements) if name in tested]
    return [*requirements, *(f"{name}{'<=' if name == 'torch' else '=='}{tested[name]}" for name in names)]
