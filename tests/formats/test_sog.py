import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.sog import read_sog, write_sog
from splatsmith.addon.formats.sog.codebook import fit_codebook
from splatsmith.addon.formats.sog.palette import fit_palette
from splatsmith.addon.splats.subsets import subset
from splatsmith.tests.formats.reordered import assert_close, in_order, scattered, scenes, spoiled

PRECISION = {"position": 1.1e-4, "log_scale": 0.03, "degrees": 1.3, "opacity": 1 / 204, "colour": 0.01}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("sog") / "scene.sog"


@settings(max_examples=25)
@given(splats=scenes(st.sampled_from([0, 1, 2, 64, 65, 512]) | st.integers(0, 700)))
def test_round_trip(path, splats):
    write_sog(path, splats)
    read = in_order(read_sog(path, pytest.fail))
    assert_close(read, splats, **PRECISION)
    errors, rest = read.harmonics[:, 1:] - splats.harmonics[:, 1:], splats.harmonics[:, 1:]
    has_an_entry_each = len(splats).bit_count() == 1
    assert (errors**2).sum() <= (1e-4 if has_an_entry_each else 0.6) * (rest**2).sum()  # pairs of noise lose half


def test_flaws_do_not_spread_through_codebooks(path):
    flawed, sound = spoiled()
    write_sog(path, flawed)
    assert_close(in_order(read_sog(path, pytest.fail)), sound, **PRECISION)


def test_identical_invisible_splats_keep_their_colour(path):
    splats = subset(scattered(1, 2), np.zeros(300, int))
    splats.opacities[:] = 0
    write_sog(path, splats)
    np.testing.assert_allclose(read_sog(path).harmonics, splats.harmonics, atol=1e-4)


@pytest.mark.parametrize(("degree", "version", "width"), [(3, 2, 960), (4, 3, 1536)])
def test_the_oldest_fitting_version_is_written_and_is_the_same_each_time(path, degree, version, width):
    write_sog(path, scattered(100, degree))
    first = path.read_bytes()
    write_sog(path, scattered(100, degree))
    assert path.read_bytes() == first
    with zipfile.ZipFile(path) as archive:
        meta = json.loads(archive.read("meta.json"))
        assert (meta["version"], meta["shN"]["count"], meta["shN"]["bands"]) == (version, 64, degree)
        assert Image.open(archive.open("shN_centroids.webp")).size == (width, 1)


def test_codebook_beats_even_steps_and_survives_a_wild_value():
    values = np.random.default_rng(0).normal(size=100_000).astype(np.float32)
    values[0] = 1e4
    codebook, indices = fit_codebook(values)
    assert codebook[indices[0]] == values[0]
    assert (codebook[indices] - values).std() < 0.7 * np.ptp(values[1:]) / 255 / np.sqrt(12)


def test_palette_finds_clusters():
    random = np.random.default_rng(0)
    points = np.float32(random.normal(size=(300, 9)).repeat(70, 0) + random.normal(0, 0.01, (21_000, 9)))
    centres, labels = fit_palette(points, np.ones(len(points), np.float32), 512)
    assert len(centres) <= 512
    assert (centres[labels] - points).std() < 0.01


def test_palette_favours_what_shows():
    points = np.random.default_rng(0).normal(size=(2000, 9)).astype(np.float32)
    centres, labels = fit_palette(points, np.float32([100, 1]).repeat([100, 1900]), 256)
    errors = centres[labels] - points
    assert errors[:100].std() < 0.2 * errors[100:].std()


def image(pixel, size=(2, 1), format="WEBP"):
    stream = io.BytesIO()
    Image.new("RGBA", size, pixel).save(stream, format, lossless=True, exact=True, method=0, quality=0)
    return stream.getvalue()


def by_the_book(version, degree=1):
    """The meta and images of one splat, without the writer. It uses entry 65, whose first pixel is the only red one."""
    coefficients = degree * (degree + 2)
    palette, stream = Image.new("RGB", (64 * coefficients, 2)), io.BytesIO()
    palette.putpixel((coefficients, 1), (255, 0, 0))
    palette.save(stream, "PNG")
    files = {
        "low": image((0, 255, 0, 255)),
        "high": image((0, 255, 128, 255)),
        "quats": image((128, 255, 128, 255) if version == 3 else (128, 128, 128, 254)),
        "scales": image((0, 51, 255, 255)),
        "sh0": image((255, 0, 51, 102)),
        "palette": stream.getvalue(),
        "labels": image((65, 0, 0 if version == 3 else 7, 255)),
    }
    names = {"means": ["low", "high"], "shN": ["palette", "labels"]} | {
        key: [key] for key in ("quats", "scales", "sh0")
    }
    meta = {group: {"files": names} for group, names in names.items()}
    meta["means"] |= {"mins": [-1, 0, -1], "maxs": [1, 2, 1]}
    for group, channels in ("scales", 3), ("sh0", 4), ("shN", ()):
        ends = {"mins": np.full(channels, -4).tolist(), "maxs": np.full(channels, 1).tolist()}
        meta[group] |= ends if version == 1 else {"codebook": np.linspace(-4, 1, 256).tolist()}
    if version == 1:
        meta["means"]["shape"] = [1, 3]
    return meta if version == 1 else meta | {"version": version, "count": 1}, files


def zipped(path, meta, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in ({"meta.json": json.dumps(meta)} | files).items():
            archive.writestr(name, content)
    return path


def loose(folder, meta, files):
    folder.mkdir()
    for name, content in ({"meta.json": json.dumps(meta).encode()} | files).items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize(("version", "degree", "opacity"), [(1, 2, 1 / (1 + np.exp(2))), (2, 1, 0.4), (3, 4, 0.25)])
def test_each_version_means_what_the_specification_says(path, version, degree, opacity):
    read = read_sog(zipped(path, *by_the_book(version, degree)), pytest.fail)
    np.testing.assert_allclose(read.positions, [[1 - np.e, np.e**2 - 1, 0]], atol=1e-4)
    np.testing.assert_allclose(read.rotations, [[0, 0, 1, 0]], atol=0.003)
    np.testing.assert_allclose(np.log(read.scales), [[-4, -3, 1]], atol=1e-6)
    np.testing.assert_allclose(read.opacities, [opacity], rtol=1e-6)
    assert read.harmonics.tolist() == [[[1, -4, -3], [1, -4, -4], *[[-4, -4, -4]] * (degree * (degree + 2) - 1)]]


def test_a_folder_its_meta_and_its_zip_are_the_same(tmp_path):
    meta, files = by_the_book(2)
    folder = loose(tmp_path / "Zoë's scene", meta, files)
    (folder / "meta.json").write_text(json.dumps(meta), "utf-8-sig")
    shutil.make_archive(tmp_path / "whole", "zip", tmp_path, folder.name)
    expected = read_sog(zipped(tmp_path / "scene.sog", meta, files))
    for path in folder, folder / "meta.json", tmp_path / "whole.zip":
        assert (read_sog(path).harmonics == expected.harmonics).all()


@pytest.mark.parametrize(("version", "name", "alpha"), [(3, "sh0", 255), (2, "quats", 9)])
def test_values_out_of_range_are_clamped_and_counted(path, version, name, alpha):
    meta, files = by_the_book(version)
    notes = []
    read = read_sog(zipped(path, meta, files | {name: image((0, 0, 0, alpha))}), notes.append)
    assert read.opacities[0] == 1 if name == "sh0" else read.rotations[0].tolist() == [1, 0, 0, 0]
    assert notes == ["scene.sog: clamped values that were out of range in 1 of 1 splats"]


def test_other_programs_quirks(path):
    meta, files = by_the_book(3)
    meta["scales"]["codebook"][0], meta["extras"] = None, {"offset": "left", "up": [0, 0, 0]}
    read = read_sog(zipped(path, meta, files))
    assert read.scales[0, 0] == pytest.approx(np.exp(-4 + 5 / 255))
    assert (read.origin.tolist(), read.up) == ([0, 0, 0], None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "is SOG version 4"),
        ({"count": 3}, "too few"),
        ({"count": 20_000_000}, "claims 20000000 splats"),
        ({"count": -1}, "claims -1 splats"),
        ({"count": "1"}, "claims '1' splats"),
        ({"quats": {}}, "lacks 'files'"),
        ({"quats": {"files": [1]}}, "'quats' should name 1"),
        ({"quats": {"files": ["absent"]}}, "lacks 'absent'"),
        ({"sh0": {"files": ["sh0"], "codebook": [1]}}, "256 numbers"),
        ({"means": {"files": ["low", "high"], "mins": [0, 0, 0], "maxs": [1, 1, 999]}}, "not finite"),
    ],
)
def test_a_damaged_meta_is_refused(path, change, cause):
    meta, files = by_the_book(2)
    with pytest.raises(InputError, match=rf"scene\.sog: .*{cause}"):
        read_sog(zipped(path, meta | change, files))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("meta.json", lambda: b"[" * 100_000, "no valid JSON"),
        ("meta.json", lambda: b"[]", "is not a SOG"),
        ("sh0", lambda: image(0)[:25], "'sh0' is damaged"),
        ("sh0", lambda: image(0, format="TIFF"), "neither WebP nor PNG"),
        ("sh0", lambda: image(0, (2100, 2100)), "too many"),
        ("sh0", lambda: bytes(20_000_000), "far too large"),
        ("palette", lambda: image(0, (100, 2)), "fits no SH degree"),
        ("labels", lambda: image((128, 0, 0, 255)), "past the end"),
    ],
)
def test_damaged_files_and_bombs_are_refused(path, name, content, cause):
    meta, files = by_the_book(2)
    with pytest.raises(InputError, match=rf"scene\.sog: .*{cause}"):
        read_sog(zipped(path, meta, files | {name: content()}))


def test_a_cut_or_unbounded_zip_is_refused(path):
    with pytest.raises(InputError, match="other than Deflate"):
        read_sog(zipped(path, *by_the_book(2), zipfile.ZIP_BZIP2))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        read_sog(path)


def test_a_member_beyond_any_file_is_refused(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("meta.json", "{}")
        archive.getinfo("meta.json").header_offset = 2**64 - 1
    with pytest.raises(InputError, match="damaged"):
        read_sog(path)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_no_name_leads_outside(tmp_path, way):
    meta, files = by_the_book(2)
    outside = tmp_path / "outside"
    outside.write_bytes(files["quats"])
    meta["quats"]["files"] = [{"relative": "../outside", "absolute": str(outside), "link": "link"}[way]]
    folder = loose(tmp_path / "scene", meta, files)
    (folder / "link").symlink_to(outside)
    with pytest.raises(InputError, match="outside its folder"):
        read_sog(folder)
    with pytest.raises(InputError, match="lacks"):
        read_sog(zipped(folder / "scene.sog", meta, files))
