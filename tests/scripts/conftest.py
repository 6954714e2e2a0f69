from splatsmith.tests.blender.conftest import addon  # noqa: F401
