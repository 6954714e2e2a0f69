"""`splatsmith doctor`."""

import importlib.metadata
import platform
import sys
from argparse import Namespace

from ...jobs import runtime
from ...launch import PACKAGE_FOLDER
from ..importing import importing_torch
from ..run import say
from .options import Parser


def declare(parser: Parser) -> None:
    """It takes no arguments."""


def perform(_: Namespace) -> int:
    say(f"Splatsmith in {PACKAGE_FOLDER}", sys.stdout)
    say(f"Python {platform.python_version()} at {sys.executable}, on {platform.platform()}", sys.stdout)
    versions = {
        runtime.package_name(package.name): package.version
        for package in reversed([*importlib.metadata.distributions()])
    }
    needed = [runtime.package_name(line) for line in runtime.project()["dependencies"]]
    optional = [name for name in versions if name.startswith(("cupy", "usd-core"))]
    for name in needed + optional:
        say(f"{name} {versions.get(name, 'is missing')}", sys.stdout)
    if "torch" in versions:
        with importing_torch():
            from ...raster import describe_devices

        say("\n".join(describe_devices()), sys.stdout)
    else:
        say(f"Training needs the runtime: {runtime.INSTALL_COMMAND}", sys.stdout)
    return 0 if versions.keys() >= set(needed) else 1
