import io
from dataclasses import replace

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps

from splatsmith.addon.capture import View, load_photo, photo_camera, read_capture
from splatsmith.addon.capture.photo_files import read_header
from splatsmith.addon.errors import InputError
from splatsmith.tests.synthetic import cast, orbit, photograph, write_capture, write_colmap

CAMERA = orbit()[0]
PICTURE = Image.fromarray(photograph(CAMERA))
GREY = PICTURE.convert("L")


def error(pixels, expected):
    assert pixels.shape == np.shape(expected)
    return np.abs(pixels - np.asarray(expected, float)).mean()


def reduced(view, photo, alpha=False):
    """The view ray-cast at its full size, then filtered down to the photo's."""
    picture = Image.fromarray(photograph(view.camera, alpha))
    return np.asarray(picture.resize((photo.camera.width, photo.camera.height), Image.Resampling.LANCZOS))


def on_black(rgba):
    return rgba[..., :3] * (rgba[..., 3:] / 255)


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


@pytest.mark.parametrize(
    ("name", "picture", "expected"),
    [
        ("grey.png", GREY, GREY),
        ("deep.png", Image.fromarray(np.asarray(GREY) * np.uint16(257)), GREY),
        ("deep.tif", Image.fromarray(np.asarray(GREY) * np.uint16(257)), GREY),
        ("palette.png", PICTURE.quantize(), PICTURE),
        ("print.JPG", PICTURE.convert("CMYK"), PICTURE),
        ("web.webp", PICTURE, PICTURE),
        ("opaque.png", PICTURE.convert("RGBA"), PICTURE),
    ],
)
def test_any_format_is_eight_bit_rgb(tmp_path, name, picture, expected):
    picture.save(tmp_path / name, **({} if name.endswith("tif") else {"quality": 100, "lossless": True}))
    photo = load_photo(View(name, tmp_path / name, CAMERA), 100)
    assert (photo.pixels.dtype, photo.mask) == (np.uint8, None)
    assert error(photo.pixels, expected.convert("RGB")) < 0.5


@pytest.mark.parametrize("name", ["a.HEIC", "a.jpg"])
@pytest.mark.parametrize("deep", [False, True])
@pytest.mark.parametrize(("orientation", "degrees"), [(1, 0), (3, 180), (6, 90)])
def test_heic_comes_upright_under_any_name(tmp_path, name, deep, orientation, degrees):
    stored = PICTURE.rotate(degrees, expand=True)
    pixels = ("RGB;16", np.asarray(stored) * np.uint16(257)) if deep else ("RGB", stored)
    heif = pillow_heif.from_bytes(pixels[0], stored.size, pixels[1].tobytes())
    heif.save(tmp_path / name, quality=-1, chroma=444, exif=exif(orientation).tobytes())
    assert read_header(tmp_path / name) == (PICTURE.size, 1)
    assert error(load_photo(View(name, tmp_path / name, CAMERA), 100).pixels, PICTURE) < 1


def test_a_jpeg_decoded_small_stays_in_register(tmp_path):
    large = PICTURE.resize((1001, 753), Image.Resampling.BICUBIC)
    large.save(tmp_path / "a.jpg", quality=100, subsampling=0)
    view = View("a.jpg", tmp_path / "a.jpg", CAMERA.resized(*large.size))
    photo = load_photo(view, 64)
    assert photo.camera.focal == photo_camera(view, 64).focal == pytest.approx(CAMERA.focal)
    assert error(photo.pixels, large.resize((64, 48), Image.Resampling.LANCZOS)) < 0.8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_a_photo_cut_short_is_named(tmp_path, kind):
    stream = io.BytesIO()
    pillow_heif.from_pillow(PICTURE).save(stream) if kind == "HEIF" else PICTURE.save(stream, kind)
    for length in 0, 100, stream.tell() - 200:
        (tmp_path / "a.jpg").write_bytes(stream.getvalue()[:length])
        with pytest.raises(InputError, match=r"a\.jpg: "):
            load_photo(View("a.jpg", tmp_path / "a.jpg", CAMERA), 64)


@pytest.mark.parametrize("radial", [-0.4, 0.4])
def test_undistorted_photos_are_what_the_pinhole_sees(tmp_path, radial):
    view = read_capture(write_capture(tmp_path, photos=2, size=(160, 120), radial=radial, alpha=True)).views[0]
    for max_size in 1000, 80:
        photo = load_photo(view, max_size)
        expected = reduced(view, photo, alpha=True)
        assert error(on_black(photo.pixels), on_black(expected)) < 1.5
        assert error(photo.pixels[..., 3], expected[..., 3]) < 1
        assert photo.mask is None
    assert error(on_black(load_photo(replace(view, warp=None), 80).pixels), on_black(expected)) > 3


def test_every_lens_of_colmap_loads_in_one_model_of_mixed_sizes(tmp_path):
    one_focal = {"SIMPLE_PINHOLE": 0, "SIMPLE_RADIAL": 1, "SIMPLE_RADIAL_FISHEYE": 1, "SIMPLE_DIVISION": 1}
    one_focal |= {"SIMPLE_FISHEYE": 0, "RADIAL": 2, "RADIAL_FISHEYE": 2}
    two_focals = {"PINHOLE": 0, "FISHEYE": 0, "FOV": 1, "DIVISION": 1, "EUCM": 2, "OPENCV": 4, "OPENCV_FISHEYE": 4}
    two_focals |= {"FULL_OPENCV": 8, "THIN_PRISM_FISHEYE": 8, "RAD_TAN_THIN_PRISM_FISHEYE": 12}
    terms = one_focal | two_focals
    write_colmap(tmp_path, list(zip((f"{model}.png" for model in terms), orbit(len(terms)), strict=True)), text=True)
    lines = []
    for number, (model, count) in enumerate(terms.items(), 1):
        Image.new("RGB", (60 + 2 * number, 48), "teal").save(tmp_path / f"{model}.png")
        focal = "70" if model in one_focal else "70 71"
        lines.append(f"{number} {model} {60 + 2 * number} 48 {focal} {30 + number} 24{' 0.01' * count}\n")
    (tmp_path / "cameras.txt").write_text("".join(lines))
    photos = [load_photo(view, 200) for view in read_capture(tmp_path).views]
    assert len(photos) == len(terms)
    for photo in photos:
        assert photo.camera.focal == pytest.approx((70, 70), abs=1)
        assert (photo.mask, np.unique(photo.pixels).tolist()) == (None, [0, 128])


def test_what_a_lens_polynomial_folds_back_is_masked(tmp_path):
    write_capture(tmp_path, photos=2)
    frames = [(f"00{index}.png", camera) for index, camera in enumerate(orbit(2))]
    write_colmap(tmp_path / "sparse/0", frames, lens=("SIMPLE_RADIAL", (32, 32, 24, -0.2)))
    photo = load_photo(read_capture(tmp_path).views[0], 1000)
    rays = (np.indices(photo.mask.shape).T.swapaxes(0, 1)[..., ::-1] + 0.5 - photo.camera.principal_point) / 32
    radii = np.linalg.norm(rays, axis=-1)
    assert photo.mask[radii < 0.7].all()
    assert photo.mask[radii > 1.3].max() == 0  # r - 0.2 r³ turns at 1.29


def test_a_360_photo_becomes_six_views(tmp_path):
    longitude, latitude = np.meshgrid(np.arange(-299.5, 300) * np.pi / 300, np.arange(-149.5, 150) * np.pi / 300)
    rays = np.dstack([np.sin(longitude), np.tan(latitude), np.cos(longitude)])
    frames = []
    for name, eye in ("a.png", (0.1, 0.9, 0.5)), ("b.png", (0.9, -0.7, 0.5)):
        pose = orbit()[1].camera_from_world
        pose[:3, 3] = -pose[:3, :3] @ eye
        Image.fromarray(np.uint8(255 * cast(np.array(eye), rays @ pose[:3, :3])[1])).save(tmp_path / name)
        frames.append((name, replace(CAMERA, width=600, height=300, camera_from_world=pose)))
    write_colmap(tmp_path, frames, lens=("EQUIRECTANGULAR", (600, 300)))
    capture = read_capture(tmp_path)
    assert capture.split(True) == (list(capture.views[6:]), list(capture.views[:6]))
    for view in capture.views:
        photo = load_photo(view, 64)
        assert error(photo.pixels, reduced(view, photo)) < 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("solved_upright", [False, True])
def test_exif_rotation_follows_the_poses(tmp_path, suffix, solved_upright):
    write_capture(tmp_path, "transforms", 2, name="{}.png")
    (tmp_path / "images/0.png").unlink()
    stored = PICTURE.transpose(Image.Transpose.ROTATE_90) if solved_upright else PICTURE
    stored.save(tmp_path / f"images/0.{suffix}", exif=exif(6), **({"quality": 100} if suffix == "jpg" else {}))
    with Image.open(tmp_path / f"images/0.{suffix}") as saved:
        assert ImageOps.exif_transpose(saved).size == stored.size[::-1]
    assert error(load_photo(read_capture(tmp_path).views[0], 64).pixels, PICTURE) < 4


def test_a_photo_rotated_after_solving_is_refused(tmp_path):
    write_capture(tmp_path, "transforms", 2)
    PICTURE.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "images/001.png")
    with pytest.raises(InputError, match=r"001\.png: is 48x64 but its camera is 64x48"):
        read_capture(tmp_path)


@pytest.mark.parametrize(
    ("kind", "radial", "name", "keep"), [("colmap", 0.01, "000.png.png", 255), ("transforms", 0, "000.png", 1)]
)
def test_masks_mark_pixels_to_ignore(tmp_path, kind, radial, name, keep):
    write_capture(tmp_path, kind, 2, radial=radial)
    (tmp_path / "masks").mkdir()
    Image.fromarray(np.uint8(keep * (np.indices((96, 128))[1] >= 64))).save(tmp_path / "masks" / name)
    masked, plain = (load_photo(view, 32) for view in read_capture(tmp_path).views)
    assert (masked.mask[:, :15] == 0).all()
    assert (masked.mask[:, 17:] == 255).all()
    assert (masked.mask.shape, plain.mask) == (masked.pixels.shape[:2], None)


def test_postscript_named_as_a_photo_is_not_opened(tmp_path):
    PICTURE.save(tmp_path / "photo.jpg", "EPS")
    with pytest.raises(InputError, match="is not a JPEG"):
        read_header(tmp_path / "photo.jpg")
