import bpy
import pytest

import splatsmith


@pytest.fixture
def addon():
    """The add-on, registered in an empty file."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    yield
    splatsmith.unregister()
