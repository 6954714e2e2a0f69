import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter

from splatsmith.addon.capture import assessment, read_capture
from splatsmith.addon.capture.assessment import assess
from splatsmith.tests.synthetic import write_capture


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return read_capture(write_capture(tmp_path_factory.mktemp("capture"), "transforms", 24, (96, 72), name="{:03}.jpg"))


def with_photo(capture, index, photo):
    return replace(
        capture, views=(*capture.views[:index], replace(capture.views[index], photo=photo), *capture.views[index + 1 :])
    )


@pytest.mark.parametrize("seeds", [0, 300])
def test_a_sound_capture_gets_facts_and_no_warning(capture, seeds):
    found = assess(replace(capture, seed_positions=capture.seed_positions[:seeds], unplaced=("stray.jpg",)))
    assert found.warnings == []
    expected = {"photos": 24, "checked_for_blur": 24, "seed_points": seeds, "unplaced": ["stray.jpg"], "blurred": []}
    assert json.loads(json.dumps(found.facts)).items() >= expected.items()


def test_a_blurred_photo_is_named(capture, tmp_path):
    Image.open(capture.views[5].photo).filter(ImageFilter.BoxBlur((3, 0))).save(tmp_path / "a.jpg")
    [warning] = assess(with_photo(capture, 5, tmp_path / "a.jpg")).warnings
    assert warning.startswith("Blurred: images/005.jpg. ")


def test_a_photo_cut_short_is_named(capture, tmp_path):
    (tmp_path / "a.jpg").write_bytes(capture.views[5].photo.read_bytes()[:-300])
    [warning] = assess(with_photo(capture, 5, tmp_path / "a.jpg")).warnings
    assert warning.startswith(f"{tmp_path / 'a.jpg'}: cannot be read")


@pytest.mark.parametrize("seeds", [0, 300])
def test_a_photo_far_from_the_others_is_named(capture, seeds):
    views = (*capture.views[:10], capture.views[16])
    few, apart = assess(replace(capture, views=views, seed_positions=capture.seed_positions[:seeds])).warnings
    assert few.startswith("Only 11 photos")
    assert apart.startswith("Too little overlap: images/016.jpg. ")


def test_many_unplaced_photos_are_named(capture):
    [warning] = assess(replace(capture, unplaced=tuple("abcdefg"))).warnings
    assert warning.startswith("Not placed: a, b, c, d, e and 2 more. ")


def test_large_photos_are_sampled_and_their_memory_follows_the_size_limit(capture):
    large = replace(
        capture, views=tuple(replace(view, camera=view.camera.resized(9600, 7200)) for view in capture.views)
    )
    usual, whole = assess(large), assess(large, 8192)
    assert (usual.warnings, usual.facts["checked_for_blur"]) == ([], 12)
    assert usual.facts["least_memory_gb"] < usual.facts["memory_gb"] < 2 < 8 < whole.facts["least_memory_gb"]
    assert "Lower Max Photo Size" in whole.warnings[0]


def test_many_photos_are_sampled_evenly(capture, monkeypatch):
    monkeypatch.setattr(assessment, "MOST_CHECKED", 8)
    blurs, _ = assessment._measure_blur(capture)
    assert list(blurs) == np.arange(0, 24, 3).tolist()
