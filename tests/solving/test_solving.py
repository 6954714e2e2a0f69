import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pillow_heif
import psutil
import pytest
from PIL import ExifTags, Image

from splatsmith.addon.capture.solving.features import describe
from splatsmith.addon.capture.solving.workspace import partial_folder
from splatsmith.addon.errors import InputError
from splatsmith.addon.jobs.events import Progress, Stage
from splatsmith.addon.jobs.reporter import Reporter, Stopped
from splatsmith.addon.launch import python_command
from splatsmith.addon.worker.capture_input import is_solved, open_capture, unposed_source
from splatsmith.addon.worker.cli import main
from splatsmith.tests.solvable import frames, photograph, walk, write_photos, write_video
from splatsmith.tests.synthetic import looking_at, write_capture
from splatsmith.tests.waiting import has_ended, wait_for

SMALL = 160, 120
# In the order of the walk, which is not theirs.
NAMES = [
    "7 ü.JPG",
    "2.jpg",
    "写真.png",
    "turned.jpg",
    "1.heic",
    "9.webp",
    "masked.jpg",
    "zoom/b.jpg",
    "zoom/a.jpg",
    "3.jpg",
]
COLMAP_OPENS = """
import json, pycolmap
model, sizes = pycolmap.Reconstruction("sparse/0"), {}
for image in model.images.values():
    bitmap = pycolmap.Bitmap.read("images/" + image.name, True)
    assert (bitmap.width, bitmap.height) == (image.camera.width, image.camera.height)
print(json.dumps({
    "lenses": model.num_cameras(),
    "error": model.compute_mean_reprojection_error(),
    "leftmost": min(point.xy[0] for point in model.find_image_with_name("masked.jpg").points2D),
}))
"""


def quiet():
    return Reporter(lambda event: None)


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def solvers(parent=None):
    return [
        child for child in psutil.Process(parent).children(True) if "addon.capture.solving.process" in child.cmdline()
    ]


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """The folder, its capture, the events, and the folder's files beforehand."""
    folder = tmp_path_factory.mktemp("untidy ü")
    for part in "zoom", "masks":
        (folder / part).mkdir()
    for name, camera in zip(NAMES, walk(), strict=True):
        if name.startswith("zoom"):
            camera = replace(camera, width=300, height=200, focal=(380, 380), principal_point=(150, 100))
        picture, exif = Image.fromarray(photograph(camera)), Image.Exif()
        if name == "turned.jpg":
            picture, exif[ExifTags.Base.Orientation] = picture.transpose(Image.Transpose.ROTATE_90), 6
        (pillow_heif.from_pillow(picture) if "heic" in name else picture).save(
            folder / name, quality=95, exif=exif.tobytes()
        )
    Image.fromarray(photograph(walk()[0], seed=1)).save(folder / "elsewhere.jpg")
    Image.fromarray(np.tile(np.arange(256) >= 100, (192, 1))).save(folder / "masks" / "masked.jpg.png")
    for junk in "._2.jpg", "Thumbs.db":
        (folder / junk).write_bytes(b"junk")
    before, events = files_in(folder), []
    return folder, open_capture(folder, Reporter(events.append)), events, before


def test_an_untidy_folder_gets_the_true_cameras(untidy):
    _, capture, _, _ = untidy
    views = {view.name.rpartition(".")[0]: view for view in capture.views}
    views = [views[name.rpartition(".")[0]] for name in NAMES]
    solved, true = (np.array([camera.position for camera in group]) for group in ([v.camera for v in views], walk()))
    solved, true = (np.linalg.norm(places[:, None] - places, axis=2) for places in (solved, true))
    assert solved / solved.max() == pytest.approx(true / true.max(), abs=0.02)
    assert [view.camera.focal[0] for view in views] == pytest.approx([256] * 7 + [380] * 2 + [256], rel=0.04)
    assert [view.name for view in views if view.mask] == ["masked.jpg"]
    assert "10 of 11 photos placed" in capture.notes[0]
    assert len(capture.notes) == 1
    assert (capture.seed_colours[:, 0] > 1.5 * capture.seed_colours[:, 2]).sum() > 20  # the red ball


def test_colmap_opens_the_result_with_its_photos(untidy):
    command = [sys.executable, "-c", COLMAP_OPENS]
    facts = json.loads(subprocess.check_output(command, cwd=untidy[1].source.parent.parent))
    assert facts["lenses"] == 3
    assert facts["error"] < 0.4
    assert facts["leftmost"] > 99


def test_the_result_is_reused_and_the_photos_folder_untouched(untidy):
    folder, capture, events, before = untidy
    stages = "Finding features", "Comparing photos", "Matching photos", "Refining the poses"
    assert set(map(Stage, stages)) <= set(events)
    assert any(isinstance(event, Progress) and event.done == event.total == 11 for event in events)
    again = []
    assert open_capture(folder / "2.jpg", Reporter(again.append)).source == capture.source
    assert again == [Stage("Reading the capture")]
    assert is_solved(unposed_source(folder))
    assert files_in(folder) == before


def test_only_pictures_without_poses_need_solving(untidy, tmp_path):
    assert unposed_source(untidy[0])
    assert not unposed_source(tmp_path)
    assert not unposed_source(write_capture(tmp_path, photos=3, size=(8, 8)) / "images")


def test_the_command_solves_a_video(tmp_path, capsys):
    write_video(tmp_path / "walk.mp4", 7)
    assert main(["solve", str(tmp_path / "walk.mp4"), "--output", str(tmp_path / "solved")]) == 0
    placed = len(list((tmp_path / "solved" / "images").iterdir()))
    assert placed >= 5
    assert capsys.readouterr().out.startswith(f"{placed} photos and")
    assert {path.name for path in tmp_path.iterdir()} == {"walk.mp4", "solved"}
    assert main(["solve", str(tmp_path / "none.mp4")]) == 2


def test_lenses_are_shared_and_guessed_by_exif_and_large_photos_reduced(tmp_path):
    for number, (model, millimetres) in enumerate([("A", 26), ("A", 26), ("A", 77), ("B", 26)]):
        exif = Image.Exif()
        exif[ExifTags.Base.Model] = model
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = millimetres
        Image.new("L", (3000, 2000)).save(tmp_path / f"{number}.jpg", exif=exif)
    subjects = describe(sorted(tmp_path.iterdir()), "abcd")
    assert [subject.lens for subject in subjects] == [0, 0, 1, 2]
    assert subjects[0].working_size == (2121, 1414)
    assert subjects[0].focal == pytest.approx(2121 * 26 / 36)


def unrelated():
    return [photograph(camera, seed) for seed, camera in enumerate(walk(4, SMALL))]


def panorama():
    """By hand, so the camera does move a little."""
    camera = walk(1, SMALL)[0]
    poses = [
        looking_at(camera.position + np.array([0, 0.03 * side, 0]), (0, side, 0)) for side in np.linspace(-0.8, 0.8, 5)
    ]
    return [photograph(replace(camera, camera_from_world=pose)) for pose in poses]


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [
        (unrelated, "do not overlap enough.*small steps"),
        (panorama, "from one spot.*instead of turning"),
        (lambda: np.zeros((3, 40, 40, 3), np.uint8), "too little detail"),
        (lambda: frames(2, SMALL), "at least 3 different pictures, not 2"),
    ],
)
def test_pictures_that_cannot_be_solved_say_what_to_shoot(tmp_path, pictures, cause):
    for number, picture in enumerate(pictures()):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    with pytest.raises(InputError, match=cause):
        open_capture(tmp_path, quiet(), tmp_path / "solved")
    assert not list((tmp_path / "solved").iterdir())


def test_a_photo_cut_short_is_named(tmp_path):
    photo = write_photos(tmp_path / "photos", 3, SMALL) / "000.jpg"
    photo.write_bytes(photo.read_bytes()[:2000])
    with pytest.raises(InputError, match=r"photos.000\.jpg: cannot be read"):
        open_capture(photo, quiet())
    assert not solvers()


def test_stopping_leaves_no_process_and_no_file(tmp_path):
    def stop_when_matching(event):
        reporter.stopping |= event == Stage("Matching photos")

    reporter = Reporter(stop_when_matching)
    with pytest.raises(Stopped):
        open_capture(write_photos(tmp_path / "photos", 3, SMALL), reporter, tmp_path / "solved")
    assert not solvers()
    assert not list((tmp_path / "solved").iterdir())


def test_a_killed_solve_leaves_no_process_and_is_cleared_away(tmp_path):
    photos, folder = write_photos(tmp_path / "photos", 6, SMALL), tmp_path / "results" / "solved"
    with subprocess.Popen([*python_command("addon.worker.cli"), "solve", photos, "-o", folder]) as parent:
        while not list(folder.parent.glob("*/scratch/0.colours.npy")):
            with pytest.raises(subprocess.TimeoutExpired):
                parent.wait(0.01)
        children = solvers(parent.pid)
        parent.kill()
    assert children
    wait_for(lambda: all(has_ended(child.pid) for child in children))
    (abandoned,) = folder.parent.iterdir()
    assert abandoned != folder
    os.utime(abandoned, (0, 0))
    with partial_folder(folder):
        assert not abandoned.exists()
