"""What some tests cannot run without."""

import pytest

from splatsmith.addon.blender.viewport.settings import BLENDER_HAS_SPLATS
from splatsmith.addon.jobs import runtime

needs_runtime = pytest.mark.skipif(runtime.find_python() is None, reason="set SPLATSMITH_PYTHON to a Python with torch")
needs_blenders_splats = pytest.mark.skipif(not BLENDER_HAS_SPLATS, reason="Blender has splats from 5.3 on")
