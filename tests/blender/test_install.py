"""The buttons that install and remove the runtime."""

import bpy
import pytest

from splatsmith.addon.blender import installing
from splatsmith.addon.jobs import runtime
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.tiny_index import tiny_runtime


@pytest.fixture
def index(addon, tmp_path, monkeypatch):
    with tiny_runtime(monkeypatch, tmp_path / "home") as index:
        yield index


@pytest.fixture
def online(addon):
    bpy.context.preferences.system.use_online_access = True
    yield
    bpy.context.preferences.system.use_online_access = False


def test_a_click_shows_the_size_and_the_next_installs(index, online):
    click(bpy.ops.splatsmith.install_runtime)
    run_timer()
    assert installing._offer().size > 3_000_000
    assert not runtime.folder().exists()
    click(bpy.ops.splatsmith.install_runtime, accept=True)
    run_timer()
    assert runtime.find_python() == runtime.own_python()
    bpy.ops.splatsmith.remove_runtime()
    assert not runtime.folder().exists()


def test_a_folder_needs_no_online_access(index, tmp_path, monkeypatch):
    for name, content in index.wheels.items():
        (tmp_path / name).write_bytes(content)
    assert not bpy.app.online_access
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    bpy.ops.splatsmith.install_runtime_from_folder(directory="~")
    assert runtime.find_python() == runtime.own_python()
    assert not index.starts


def test_installing_honours_offline_mode(addon):
    assert not bpy.app.online_access
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.splatsmith.install_runtime()
    assert not runtime.folder().exists()
