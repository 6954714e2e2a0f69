"""The progress indicator of operators that hold up the interface."""

import bpy
import pytest

from splatsmith.addon.blender import indicator
from splatsmith.addon.splats.progress import counted
from splatsmith.tests import synthetic
from splatsmith.tests.blender.editing import add
from splatsmith.tests.splats.scenes import random_splats

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def shares(monkeypatch):
    """What the indicator has shown. Without a window there is no pointer to look at."""
    shown, show = [], indicator.show
    monkeypatch.setattr(indicator, "show", lambda share: (show(share), shown.append(share)))
    return shown


def assert_moved_steadily(shares):
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert len(shares) > 5


@pytest.mark.parametrize("name", ["adjust_color", "apply_transform", "remove_floaters", "reduce"])
def test_edits_show_their_progress(shares, name):
    add(random_splats()).rotation_euler = 1, 2, 3
    getattr(bpy.ops.splatsmith, name)()
    assert_moved_steadily(shares)


@pytest.mark.parametrize("suffix", ["ply", "spz", "sog"])
def test_export_and_import_show_their_progress(shares, suffix, tmp_path):
    add(random_splats())
    for operator in bpy.ops.splatsmith.export_splats, bpy.ops.splatsmith.import_splats:
        shares.clear()
        operator(filepath=str(tmp_path / f"splats.{suffix}"))
        assert_moved_steadily(shares)


def test_a_jobs_result_shows_its_progress_if_it_takes_long(shares, tmp_path, monkeypatch):
    monkeypatch.setattr(indicator, "UNASKED_SECONDS", 0)
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path, "transforms")))
    assert shares[:2] == [0, 1]  # starting the job
    assert_moved_steadily(shares[2:])


def test_quick_work_that_nobody_asked_for_shows_nothing(shares):
    with indicator.shown(after=60):
        list(counted(range(10)))
    assert not shares
