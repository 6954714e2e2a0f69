"""`splatsmith doctor`."""

import importlib.metadata
import platform
import sys
from argparse import Namespace

from ...launch import PACKAGE_FOLDER
from .options import Parser

PACKAGES = ("av", "numpy", "pillow", "plyfile", "pycolmap", "scipy", "torch", "ziglang")


def declare(parser: Parser) -> None:
    """It takes no arguments."""


def perform(_: Namespace) -> int:
    print(f"Splatsmith in {PACKAGE_FOLDER}")
    print(f"Python {platform.python_version()} at {sys.executable}, on {platform.platform()}")
    versions = {package.name.lower(): package.version for package in reversed([*importlib.metadata.distributions()])}
    for name in (*PACKAGES, *(name for name in versions if name.startswith("cupy"))):
        print(f"{name} {versions.get(name, 'is missing')}", flush=True)
    from ...raster import describe_devices

    print("\n".join(describe_devices()))
    return 0 if versions.keys() >= set(PACKAGES) else 1
