import pytest

from splatsmith.addon.capture import read_capture
from splatsmith.addon.raster import open_device
from splatsmith.tests.synthetic import write_capture


@pytest.fixture(scope="session")
def device():
    return open_device("cpu")


@pytest.fixture(scope="session")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    write_capture(folder, "transforms", photos=33)
    return read_capture(folder)
