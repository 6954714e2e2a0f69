"""Whole runs on a small ray-cast scene."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.capture import read_capture
from splatsmith.addon.errors import InputError
from splatsmith.addon.raster import Renderer
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.training import OutOfMemory, Trainer, evaluate
from splatsmith.addon.training.presets import recipe_for
from splatsmith.addon.training.stepper import Stepper
from splatsmith.tests.synthetic import write_capture

QUICK = TrainSettings(steps=600, holdout=True)


def finished(trainer, until=None):
    while trainer.step < (until or trainer.total_steps):
        trainer.advance()
    return trainer


@pytest.fixture(scope="module")
def usual(capture, device):
    return finished(Trainer(capture, QUICK, device)).evaluate().psnr


def with_photos(capture, folder, change):
    """The training photos are changed, and the held-out ones are not."""
    training, held_out = capture.split(holdout=True)
    views = []
    for index, view in enumerate(training):
        pixels = change(np.array(Image.open(view.photo).convert("RGB"), float))
        Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(folder / f"{index}.png")
        views.append(replace(view, photo=folder / f"{index}.png"))
    return replace(capture, views=tuple(views), test_views=tuple(held_out))


@pytest.mark.parametrize(("preset", "steps"), [("draft", 400), ("standard", 400), ("best", 400), ("paper", 1000)])
def test_each_preset_grows_and_fits_photos_it_has_not_seen(preset, steps, capture, device):
    trainer = Trainer(capture, replace(QUICK, preset=preset, steps=steps), device)
    before = trainer.evaluate().psnr
    assert finished(trainer).evaluate().psnr > max(24, before + 6)
    assert trainer.figures().splats > len(capture.seed_positions)


def test_held_out_photos_are_never_opened(capture, device):
    held_out = capture.split(holdout=True)[1]
    views = tuple(replace(v, photo=v.photo.with_suffix(".gone")) if v in held_out else v for v in capture.views)
    assert finished(Trainer(replace(capture, views=views), replace(QUICK, steps=100), device)).figures().psnr > 18


@pytest.mark.parametrize(("scale", "shift"), [(1000, 0), (0.003, 0), (1, 5e6)])
def test_units_and_place_do_not_matter(scale, shift, capture, device, usual):
    def moved(view):
        pose = view.camera.camera_from_world.copy()
        pose[:3, 3] = -pose[:3, :3] @ (view.camera.position * scale + shift)
        return replace(view, camera=replace(view.camera, camera_from_world=pose))

    views = tuple(map(moved, capture.views))
    elsewhere = replace(capture, views=views, seed_positions=capture.seed_positions * scale + shift)
    assert finished(Trainer(elsewhere, QUICK, device)).evaluate().psnr == pytest.approx(usual, abs=0.7)


def test_transparent_stays_empty_from_a_random_start(tmp_path, device):
    write_capture(tmp_path, "transforms", photos=25, alpha=True, points=0)
    capture = read_capture(tmp_path)
    trainer = finished(Trainer(capture, QUICK, device))
    view = capture.views[0]
    opacity = np.array(Image.open(view.photo).getchannel("A")) / 255
    drawn = Renderer(trainer.splats(), device).render(view.camera, near=0.2).alpha.numpy()
    assert drawn[opacity == 0].mean() < 0.02
    assert drawn[opacity == 1].mean() > 0.97


def test_masked_pixels_teach_nothing(capture, device, usual, tmp_path):
    mask = np.full((48, 64), 255, np.uint8)
    mask[20:30, 10:22] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    spoilt = with_photos(capture, tmp_path, lambda pixels: np.where(mask[..., None], pixels, (255, 0, 255)))
    masked = replace(spoilt, views=tuple(replace(view, mask=tmp_path / "mask.png") for view in spoilt.views))
    with_mask, without = (finished(Trainer(each, QUICK, device)).evaluate().psnr for each in (masked, spoilt))
    assert with_mask > usual - 1.5
    assert without < usual - 4


def test_exposure_that_changes_between_photos_is_absorbed(capture, device, usual, tmp_path):
    random = np.random.default_rng(0)
    disturbed = with_photos(capture, tmp_path, lambda pixels: pixels * np.exp(random.uniform(-0.3, 0.3, 3)))
    recipe = recipe_for(QUICK, len(disturbed.views), 64 * 48, on_gpu=False)
    absorbed, kept = (
        finished(Trainer(disturbed, QUICK, device, replace(recipe, absorbs_exposure=on))).evaluate().psnr
        for on in (True, False)
    )
    assert absorbed > max(kept + 1, usual - 1.5)


def test_anti_aliased_splats_are_marked_and_better_from_afar(capture, device):
    plain, filtered = (finished(Trainer(capture, replace(QUICK, antialiased=on), device)).splats() for on in (0, 1))
    assert filtered.antialiased
    assert evaluate(filtered, capture, device, 16).psnr > evaluate(plain, capture, device, 16).psnr + 1


@pytest.mark.parametrize(("preset", "most"), [("standard", 1), ("standard", 350), ("paper", 200), ("paper", 310)])
def test_the_splat_limit_holds(preset, most, capture, device):
    trainer = Trainer(capture, replace(QUICK, preset=preset, steps=650, max_splats=most), device)
    assert 0.9 * most < max(finished(trainer, step).figures().splats for step in range(10, 651, 10)) <= most


@pytest.mark.parametrize("steps", [1, 2, 15])
def test_the_shortest_runs_end(steps, capture, device):
    assert finished(Trainer(capture, replace(QUICK, steps=steps), device)).step == steps


def test_photos_stream_and_the_budget_shrinks_when_memory_is_short(capture, device, monkeypatch):
    roomy = finished(Trainer(capture, replace(QUICK, preset="paper", steps=90, max_splats=150), device))
    monkeypatch.setattr(device, "free_bytes", lambda: 750_000)
    cramped = finished(Trainer(capture, replace(QUICK, preset="paper", steps=90, max_splats=150), device))
    assert len(cramped._photos._held) <= cramped._photos.capacity < 12
    assert cramped.figures().psnr == pytest.approx(roomy.figures().psnr, abs=0.01)
    assert Trainer(capture, QUICK, device).most_splats < len(capture.seed_positions)
    monkeypatch.setattr(device, "free_bytes", lambda: 400_000)
    with pytest.raises(InputError, match="too little memory"):
        Trainer(capture, QUICK, device)


def test_running_out_of_memory_keeps_the_result_so_far(capture, device, monkeypatch, tmp_path):
    settings = replace(QUICK, preset="paper", steps=900)
    trainer = Trainer(capture, settings, device)
    untrained = trainer.evaluate().psnr
    finished(trainer, until=600)
    trainer.stepper.pair_capacity = 100
    with monkeypatch.context() as short:
        short.setattr(device, "free_bytes", lambda: 0)
        with pytest.raises(OutOfMemory, match="at step 600"):
            finished(trainer)
    assert evaluate(trainer.splats(), capture, device, 64).psnr > untrained + 3
    trainer.save_checkpoint(tmp_path / "checkpoint")
    resumed = Trainer(capture, settings, device)
    resumed.load_checkpoint(tmp_path / "checkpoint")
    assert resumed.step == 600
    assert finished(resumed).evaluate().psnr > 23


@pytest.mark.parametrize("stop", [1, 150, 170, 599])
def test_a_resumed_run_ends_like_an_undisturbed_one(stop, capture, device, usual, tmp_path):
    first = finished(Trainer(capture, QUICK, device), until=stop)
    first.save_checkpoint(tmp_path / "checkpoint")
    second = Trainer(capture, QUICK, device)
    second.load_checkpoint(tmp_path / "checkpoint")
    assert second.step == stop
    np.testing.assert_array_equal(second.splats().harmonics, first.splats().harmonics)
    np.testing.assert_array_equal(second.exposures.fitted, first.exposures.fitted)
    assert finished(second).evaluate().psnr == pytest.approx(usual, abs=0.7)


@pytest.mark.parametrize("stop", [148, 200, 595])
def test_takes_are_shown_once_finished_and_survive_a_resume(stop, capture, device, tmp_path):
    settings = replace(QUICK, preset="best")
    first = finished(Trainer(capture, settings, device), until=148)
    one_take = first.evaluate().psnr
    finished(first, until=stop).save_checkpoint(tmp_path / "checkpoint")
    second = Trainer(capture, settings, device)
    second.load_checkpoint(tmp_path / "checkpoint")
    assert second.evaluate().psnr > one_take - 0.5
    assert len(finished(second).splats()) > 3 * len(capture.seed_positions)
    assert second.evaluate().psnr > one_take


def test_the_count_of_splats_includes_finished_takes(capture, device):
    trainer = Trainer(capture, replace(QUICK, preset="best", steps=200), device)
    first, second, last = (finished(trainer, until=step).figures().splats for step in (49, 50, 196))
    assert second == first + len(capture.seed_positions)
    assert last == len(finished(trainer).splats())


def test_a_short_run_opens_only_the_photos_that_it_shows(capture, device):
    assert len(finished(Trainer(capture, replace(QUICK, steps=5), device))._photos._held) == 5


@pytest.mark.parametrize("stop", [49, 196])  # the end of the first take, and of the last
def test_takes_survive_memory_running_out_as_the_next_phase_begins(stop, capture, device, monkeypatch, tmp_path):
    def run_out(_):
        raise MemoryError

    settings = replace(QUICK, preset="best", steps=200)
    first = finished(Trainer(capture, settings, device), until=stop)
    with monkeypatch.context() as short:
        short.setattr(Stepper, "launches", run_out)
        with pytest.raises(OutOfMemory, match=f"at step {stop},"):
            first.advance()
    first.save_checkpoint(tmp_path / "checkpoint")
    second = Trainer(capture, settings, device)
    second.load_checkpoint(tmp_path / "checkpoint")
    second.advance()
    assert second.splats().opacities.sum() == pytest.approx(first.splats().opacities.sum(), rel=0.05)


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_refused(capture, device, tmp_path):
    path = tmp_path / "checkpoint.npz"
    finished(Trainer(capture, QUICK, device), until=5).save_checkpoint(path)
    with pytest.raises(InputError, match="other settings: seed 0"):
        Trainer(capture, replace(QUICK, seed=1), device).load_checkpoint(path)
    with pytest.raises(InputError, match="other photos"):
        Trainer(replace(capture, views=capture.views[1:]), QUICK, device).load_checkpoint(path)

    whole, arrays = path.read_bytes(), dict(np.load(path))
    for change, complaint in [({"version": 2}, "newer"), ({"moments": arrays["moments"][:5]}, "belong together")]:
        np.savez(path, **arrays | change)
        with pytest.raises(InputError, match=complaint):
            Trainer(capture, QUICK, device).load_checkpoint(path)
    for damaged in whole[: len(whole) // 2], b"", b"not an archive":
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cannot be read"):
            Trainer(capture, QUICK, device).load_checkpoint(path)
