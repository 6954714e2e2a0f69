import os
from pathlib import Path

import pytest
from PIL import Image

from splatsmith.addon.capture.solving import find_source, folder_for, solve, solved_notes
from splatsmith.addon.capture.solving.gathering import gather
from splatsmith.addon.capture.solving.workspace import PARTIAL_PREFIX, partial_folder, publish
from splatsmith.addon.errors import InputError


def ignore(*_):
    pass


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "shoot" / "images").mkdir(parents=True)
    for number in 9, 10, 11:
        Image.new("L", (8, 8), number).save(tmp_path / "shoot" / "images" / f"{number}.bmp")
    return tmp_path / "shoot" / "images"


def finish(partial, model):
    for folder in "images", "sparse/0":
        (partial / "result" / folder).mkdir(parents=True)
    (partial / "result/sparse/0/images.bin").write_text(model)
    return partial / "result"


def test_the_project_its_folder_and_a_photo_are_one_source(photos):
    source = find_source(photos)
    assert [photo.name for photo in source.photos] == ["9.bmp", "10.bmp", "11.bmp"]
    assert find_source(photos.parent) == find_source(photos / "10.bmp") == source


def rewrite_keeping_the_time(photos):
    status = (photos / "9.bmp").stat()
    Image.new("L", (8, 8), 200).save(photos / "9.bmp")
    os.utime(photos / "9.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))


def add_mask(photos):
    (photos.parent / "masks").mkdir()
    Image.new("L", (8, 8)).save(photos.parent / "masks" / "9.bmp.png")


@pytest.mark.parametrize(
    "change",
    [
        rewrite_keeping_the_time,
        add_mask,
        lambda photos: (photos / "9.bmp").unlink(),
        lambda photos: (photos / "9.bmp").rename(photos / "8.bmp"),
    ],
)
def test_changed_photos_get_another_folder(photos, change):
    before = folder_for(find_source(photos), Path("solved"))
    (photos / ".DS_Store").touch()
    assert folder_for(find_source(photos), Path("solved")) == before
    change(photos)
    assert folder_for(find_source(photos), Path("solved")) != before


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_solves_at_once_the_first_to_finish_stays(photos, tmp_path, exists):
    source, folder = find_source(photos), tmp_path / "solved"
    if exists:
        folder.mkdir()
    with partial_folder(folder) as slow:
        os.utime(slow, (0, 0))
        with partial_folder(folder) as quick:
            result = finish(quick, "quick")
            (result / "images" / "9.bmp").touch()
            assert solved_notes(folder, source) is None
            publish(result, folder, source, ["a note"])
        assert slow.exists()
        publish(finish(slow, "slow"), folder, source, [])
    assert (folder / "sparse/0/images.bin").read_text() == "quick"
    assert solve(source, folder, ignore) == ["a note"]
    assert not list(tmp_path.rglob(f"{PARTIAL_PREFIX}*"))


def test_a_folder_with_something_else_in_it_is_left_alone(photos):
    with pytest.raises(InputError, match="shoot: holds something other than these pictures' poses"):
        solve(find_source(photos), photos.parent, ignore)
    assert list(photos.parent.iterdir()) == [photos]


@pytest.mark.parametrize("refused", [["symlink_to"], ["symlink_to", "hardlink_to"]])
def test_photos_are_gathered_without_the_right_to_link(photos, tmp_path, monkeypatch, refused):
    def refuse(*_):
        raise PermissionError

    for method in refused:
        monkeypatch.setattr(Path, method, refuse)
    gathered = gather(find_source(photos), tmp_path / "solved", ignore)[0]
    assert not gathered.is_symlink()
    assert gathered.samefile(photos / "9.bmp") == (len(refused) == 1)
    assert gathered.read_bytes() == (photos / "9.bmp").read_bytes()
