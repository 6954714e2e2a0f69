import bpy
import gpu
import pytest

import splatsmith
from splatsmith.addon.blender.drawing import Renderer


@pytest.fixture
def addon():
    """The add-on, registered in an empty file."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    yield
    splatsmith.unregister()


@pytest.fixture(scope="module")
def renderer():
    gpu.init()
    return Renderer()
