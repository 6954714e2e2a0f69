"""Runs the oracle tests in this process, where the checkout is already `splatsmith`. Arguments go to pytest."""

import sys

import pytest

from .processes import ROOT


def main() -> int:
    folder = ROOT / "tests/raster"
    files = [str(folder / f"test_{name}.py") for name in ("pictures", "binning", "loss", "step")]
    return pytest.main([*files, f"--confcutdir={folder}", "-q", "--tb=short", "-p", "no:cacheprovider", *sys.argv[1:]])
