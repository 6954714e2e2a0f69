import pytest

from splatsmith.tests.synthetic import write_capture


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return write_capture(tmp_path_factory.mktemp("capture"), "transforms")
