"""What every test shares: repeatable examples, and no trace in the user's own folders."""

import os
import tempfile

from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_configure(config):
    # Before any test module imports bpy, which reads its variable once.
    folder = tempfile.TemporaryDirectory(prefix="splatsmith-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    os.environ["SPLATSMITH_HOME"] = f"{folder.name}/home"
    os.environ["BLENDER_USER_RESOURCES"] = f"{folder.name}/blender"
