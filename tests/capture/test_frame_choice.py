import numpy as np
import pytest
from PIL import Image, ImageFilter

from splatsmith.addon.capture import frame_choice
from splatsmith.addon.capture.frame_choice import choose_frames
from splatsmith.addon.capture.sharpness import blur

WIDTH, HEIGHT = 384, 128
RANDOM = np.random.default_rng(0)
MURAL = Image.fromarray(RANDOM.integers(0, 256, (40, 800), np.uint8)).resize((4000, 200), Image.Resampling.NEAREST)
SHARP, SMEARED = np.asarray(MURAL), np.asarray(MURAL.filter(ImageFilter.BoxBlur((3, 0))))


def chosen(places, smeared=()):
    """The numbers of the frames kept from a pan along the mural."""
    greys = [(SMEARED if i in smeared else SHARP)[:HEIGHT, x : x + WIDTH] for i, x in enumerate(places)]
    return [number for number, _ in choose_frames(enumerate(greys), len(greys))]


@pytest.mark.parametrize("radii", [(2, 0), (0, 2), (2, 2)])
def test_blur_in_any_direction_shows_at_any_exposure(radii):
    assert blur(np.asarray(MURAL.filter(ImageFilter.BoxBlur(radii)))) > 2 * blur(SHARP)
    assert blur(SHARP // 4) == pytest.approx(blur(SHARP), rel=0.02)


def test_a_trembling_pause_gives_no_duplicates():
    places = np.r_[0:200:4, 200 + np.random.default_rng(0).integers(-1, 2, 200), 200:400:4]
    numbers = chosen(places)
    assert sum(50 <= number < 250 for number in numbers) <= 1
    assert 0 < np.diff(places[numbers]).min() <= np.diff(places[numbers]).max() < 0.08 * WIDTH


def test_a_fast_pan_gives_more_frames_than_a_slow_one():
    numbers = np.array(chosen(np.r_[0:100, 100:900:8]))
    assert (numbers >= 100).sum() > 3 * (numbers < 100).sum() > 0


def test_a_burst_of_shaken_frames_is_waited_out():
    numbers = chosen(range(0, 400, 2), smeared={number for number in range(200) if number % 6})
    assert len(numbers) > 15
    assert [number for number in numbers[:-1] if number % 6] == []


@pytest.mark.parametrize("stride", [10, 25])
def test_far_apart_photos_are_all_kept(stride):
    assert chosen(range(0, 140 * stride, stride)) == list(range(140))


def test_a_long_way_is_covered_evenly_by_a_bounded_number(monkeypatch):
    monkeypatch.setattr(frame_choice, "MOST_FRAMES", 30)
    monkeypatch.setattr(frame_choice, "ALLOWANCES", np.array([10, 20, 30]))
    numbers = chosen(range(0, 3600, 6))
    assert 24 <= len(numbers) <= 30
    assert np.diff([0, *numbers, 600]).max() < 60


def test_a_covered_lens_gives_no_frames():
    greys = np.random.default_rng(0).integers(16, 20, (9, HEIGHT, WIDTH), np.uint8)
    assert list(choose_frames(enumerate(greys), 9)) == []
