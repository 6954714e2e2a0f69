"""Facts that stand in two files agree."""

import importlib.metadata
import tomllib

from packaging.requirements import Requirement

from splatsmith.addon.launch import PACKAGE_FOLDER as ROOT
from splatsmith.scripts import settings_page

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def pins(path):
    lines = [line for line in (ROOT / path).read_text("utf-8").splitlines() if not line.startswith("#")]
    return {pin.name: next(iter(pin.specifier)).version for pin in map(Requirement, lines)}


def test_the_manifest_has_the_version_of_the_package():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    assert manifest["version"] == PROJECT["project"]["version"]


def test_every_dependency_is_pinned():
    locked = pins("requirements.txt")
    for wanted in map(Requirement, PROJECT["project"]["dependencies"] + PROJECT["dependency-groups"]["dev"]):
        assert wanted.name in locked, "run: python scripts/environment.py --lock"
        assert locked[wanted.name] in wanted.specifier
    assert pins("wheels/requirements.txt").items() <= locked.items()


def test_bundled_wheels_need_only_each_other_and_numpy():
    bundled = pins("wheels/requirements.txt")
    needs = [Requirement(line) for name in bundled for line in importlib.metadata.requires(name) or ()]
    # tqdm asks for colorama on Windows, and does without it.
    assert {need.name for need in needs if "extra" not in str(need.marker)} <= {"numpy", "colorama", *bundled}


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text("utf-8") == settings_page.page(), "run: python scripts/settings_page.py"
