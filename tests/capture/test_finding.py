import pytest

from splatsmith.addon.capture.finding import has_model, list_photos


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("photos", "others"),
    [
        (["a.JPG", "left/a.heic", "写真 1.png"], [".DS_Store", "._a.JPG", "Thumbs.db", "a.AAE", "a.MOV", "a.dng"]),
        (["a.jpg"], ["__MACOSX/a.jpg", "@eaDir/a.jpg/b.jpg", ".thumbnails/a.jpg", "masks/a.png", "depths_2/a.png"]),
        (["a.jpg", "b.1.jpg", "b.jpg"], ["a.HEIC", "a.jpg.png", "a_mask.png", "a.jpg.mask.png", "a_depth_0001.png"]),
        (["damask/a.jpg", "mask_1.jpg", "tribal_mask.jpg"], []),
        (["images/a.jpg"], ["images_2/a.jpg", "images_4/a.jpg", "dense/images/a.jpg", "dense/sparse/images.bin"]),
        (["images_4/a.jpg"], ["images_16/a.jpg", "images_8/a.jpg"]),
        (["cam/a.jpg", "cam_2/a.jpg", "images_1/a.jpg", "images_2/a.jpg", "images_3/a.jpg", "images_4/a.jpg"], []),
    ],
)
def test_only_the_photos_are_listed(tmp_path, photos, others):
    touch(tmp_path, others + photos)
    assert list_photos(tmp_path) == [tmp_path / name for name in photos]


def test_linked_folders_are_followed_once(tmp_path):
    touch(tmp_path, ["card/a.jpg", "project/notes.txt"])
    (tmp_path / "project/images").symlink_to(tmp_path / "card")
    (tmp_path / "card/again").symlink_to(tmp_path / "card")
    assert list_photos(tmp_path / "project") == [tmp_path / "project/images/a.jpg"]


def test_a_model_counts_even_if_damaged_but_not_for_a_video_beside_it(tmp_path):
    touch(tmp_path, ["images/a.jpg", "walk.MOV", "more/a.jpg"])
    assert not has_model(tmp_path)
    touch(tmp_path, [f"sparse/{number}/{stem}.bin" for number in "01" for stem in ("cameras", "images")])
    picked = "", "images", "images/a.jpg", "walk.MOV", "more", "gone"
    assert [has_model(tmp_path / name) for name in picked] == [True, True, True, False, False, False]
