"""What every test shares: repeatable examples, and no trace outside the caches of what was compiled."""

import os
import tempfile

import pytest
from hypothesis import settings

from splatsmith.tests.synthetic import write_capture

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_configure(config):
    # Before any test module imports bpy, which reads its variables once.
    folder = tempfile.TemporaryDirectory(prefix="splatsmith-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    os.environ["SPLATSMITH_HOME"] = f"{folder.name}/home"
    os.environ["BLENDER_USER_RESOURCES"] = f"{folder.name}/blender"
    # For Blender, and for the processes that tests kill. This one's `tempfile` has already chosen its folder.
    os.environ.update(dict.fromkeys(["TMPDIR", "TEMP", "TMP"], folder.name))


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    """The folder of a small pinhole capture, which no test may change."""
    return write_capture(tmp_path_factory.mktemp("capture"), "transforms")
