"""What every test shares: repeatable examples, and no trace outside the caches of what was compiled."""

import atexit
import os
import tempfile

import pytest
from hypothesis import settings

from splatsmith.tests.synthetic import write_capture

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# Not in a hook: pytest may load another conftest first, which imports bpy, and that uses these folders at once.
_folder = tempfile.TemporaryDirectory(prefix="splatsmith-tests-", ignore_cleanup_errors=True)
atexit.register(_folder.cleanup)
os.environ["SPLATSMITH_HOME"] = f"{_folder.name}/home"
os.environ["BLENDER_USER_RESOURCES"] = f"{_folder.name}/blender"
# For Blender, and for the processes that tests kill. This one's `tempfile` has already chosen its folder.
os.environ.update(dict.fromkeys(["TMPDIR", "TEMP", "TMP"], _folder.name))


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    """The folder of a small pinhole capture, which no test may change."""
    return write_capture(tmp_path_factory.mktemp("capture"), "transforms")
