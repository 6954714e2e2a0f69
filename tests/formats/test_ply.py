from functools import partial

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.ply import read_ply, read_points, write_ply, write_points
from splatsmith.addon.splats import SH_CONSTANT
from splatsmith.addon.splats.blocks import LONG_BLOCK_ROWS
from splatsmith.tests.splats import scenes

ARRAYS = "positions", "scales", "rotations", "opacities", "harmonics"
random_splats = partial(scenes.random_splats, count=7, degree=1)


def element(name, columns):
    return PlyElement.describe(np.rec.fromarrays(list(columns.values()), names=list(columns)), name)


def save(path, columns, *more, **options):
    PlyData([element("vertex", columns), *more], **options).write(path)
    return path


def assert_same(read, expected):
    for name in ARRAYS:
        assert getattr(read, name).dtype == np.float32
        np.testing.assert_allclose(getattr(read, name), getattr(expected, name), rtol=1e-5, atol=1e-7)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.ply"


@pytest.fixture
def columns(tmp_path):
    write_ply(tmp_path / "clean.ply", random_splats())
    table = PlyData.read(tmp_path / "clean.ply", mmap=False)["vertex"].data
    return {name: table[name].copy() for name in table.dtype.names}


@pytest.mark.parametrize(("count", "degree"), [(0, 3), (1, 0), (5, 1), (5, 2), (LONG_BLOCK_ROWS + 3, 3), (5, 4)])
def test_round_trip(path, count, degree):
    splats = random_splats(
        count=count, degree=degree, origin=np.array([500_000.123456, -5.4e6, 1e-7]), antialiased=True
    )
    write_ply(path, splats)
    read = read_ply(path, pytest.fail)
    assert_same(read, splats)
    assert (read.origin == splats.origin).all()
    assert read.antialiased


def test_written_layout_is_the_original(columns):
    splats = random_splats()
    counts = {"f_dc": 3, "f_rest": 9, "scale": 3, "rot": 4}
    dc, rest, scale, rot = ([f"{group}_{index}" for index in range(count)] for group, count in counts.items())
    assert list(columns) == ["x", "y", "z", "nx", "ny", "nz", *dc, *rest, "opacity", *scale, *rot]
    assert (columns["f_rest_5"] == splats.harmonics[:, 3, 1]).all()
    np.testing.assert_allclose(np.exp(columns["scale_1"]), splats.scales[:, 1], rtol=1e-6)
    np.testing.assert_allclose(1 / (1 + np.exp(-columns["opacity"])), splats.opacities, rtol=1e-5)


def test_extremes_are_written_finite(path):
    splats = random_splats()
    splats.opacities[:2], splats.scales[0] = (0, 1), 0
    write_ply(path, splats)
    np.testing.assert_allclose(read_ply(path, pytest.fail).opacities, splats.opacities, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"text": True}, {"byte_order": ">"}])
@pytest.mark.parametrize("precision", ["f4", "f8"])
@pytest.mark.parametrize("extra", [{}, {"label": np.zeros(7, "u1")}])
def test_properties_are_read_by_name(path, columns, options, precision, extra):
    shuffled = {name: columns[name].astype(precision) for name in sorted(columns) if name[0] != "n"}
    assert_same(read_ply(save(path, extra | shuffled, **options)), random_splats())


def test_a_table_without_columns_is_passed_over(path, columns):
    content = save(path, columns).read_bytes()
    path.write_bytes(content.replace(b"element vertex", b"element nothing 99999999999999999999\nelement vertex"))
    assert_same(read_ply(path), random_splats())


def test_windows_header_with_accents_under_another_suffix(tmp_path, columns):
    path = save(tmp_path / "scene.splat", columns, comments=["by me", "offset unknown", "antialiased 1"])
    header, end, body = path.read_bytes().partition(b"end_header\n")
    path.write_bytes((header + end).replace(b"\n", b"\r\n").replace(b"by me", "by Zoë".encode()) + body)
    assert_same(read_ply(path), random_splats())
    assert read_ply(path).antialiased


def test_two_scales_make_discs(path, columns):
    del columns["scale_2"]
    np.testing.assert_allclose(read_ply(save(path, columns)).scales[:, 2], 1e-6, rtol=1e-6)


def test_far_doubles_keep_their_precision(path, columns):
    columns["y"] = columns["y"].astype("f8") + 5.4e6
    read = read_ply(save(path, columns))
    np.testing.assert_allclose(read.positions[:, 1] + read.origin[1], columns["y"], rtol=0, atol=1e-6)


@pytest.mark.parametrize("by_term", [False, True])
def test_flawed_splats_are_dropped_or_clamped_and_counted(path, columns, by_term):
    columns["x"][0], columns["scale_0"][1], columns["opacity"][2] = np.nan, np.inf, np.inf
    columns["scale_1"][3], columns["f_rest_0"][4] = -np.inf, np.nan
    for index in range(4):
        columns[f"rot_{index}"][5] = 0
    notes = []
    read = read_ply(save(path, columns), notes.append, by_term)
    assert all(np.isfinite(getattr(read, name)).all() for name in ARRAYS)
    assert (len(read), read.opacities[0], read.rotations[3].tolist()) == (5, 1, [1, 0, 0, 0])
    assert "dropped 2 of 7" in notes[0]
    assert "4 of 7" in notes[1]


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.replace(b"vertex 7", b"vertex 99999999999"), "cut short"),
        (lambda data: data[:-200], "cut short|damaged"),
        (lambda data: data[:90], "header does not end"),
        (lambda data: data.replace(b" 1.0", b" 2.0", 1), "version"),
        (lambda data: data.replace(b"f_rest_8", b"unknown"), "8 f_rest"),
        (lambda data: data.replace(b"rot_3", b"other"), "lacks.*rot_3"),
        (lambda data: data.replace(b"scale_0", b"scale_0_linear"), "lacks.*scale_0"),
        (lambda data: b"NGSP" + data, "not a PLY"),
        (lambda data: b"", "empty"),
    ],
)
def test_damage_is_named(path, columns, text, damage, cause):
    path.write_bytes(damage(save(path, columns, text=text).read_bytes()))
    with pytest.raises(InputError, match=rf"scene\.ply: .*({cause})"):
        read_ply(path)


def test_points_and_meshes_are_called_what_they_are(path, columns):
    points = {name: columns[name] for name in "xyz"}
    with pytest.raises(InputError, match="plain point cloud"):
        read_ply(save(path, points))
    faces = PlyElement.describe(np.array([([0, 1, 2],)], [("vertex_indices", "i4", 3)]), "face")
    with pytest.raises(InputError, match="a mesh"):
        read_ply(save(path, points, faces))
    assert len(read_points(path)[0]) == 7


def test_compressed(path):
    ranges = {"x": 2, "y": 4, "z": 6, "scale_x": -1, "scale_y": -1, "scale_z": -1}
    chunk = {f"min_{name}": np.float32([-3]) for name in ranges}
    chunk |= {f"max_{name}": np.float32([top]) for name, top in ranges.items()}
    words = {"position": 0xFFE007FF, "scale": 0x001FF800, "color": 0xFF000033, "rotation": 0xA0080200}
    vertex = element("vertex", {f"packed_{name}": np.uint32([word]) for name, word in words.items()})
    sh = element("sh", {f"f_rest_{index}": np.uint8([255 if index == 3 else 0]) for index in range(9)})
    PlyData([element("chunk", chunk), vertex, sh]).write(path)
    read = read_ply(path)
    np.testing.assert_allclose(read.positions, [[2, -3, 6]])
    np.testing.assert_allclose(np.log(read.scales), [[-3, -1, -3]], atol=1e-6)
    np.testing.assert_allclose(read.rotations, [[0, 0, 1, 0]], atol=1e-3)
    np.testing.assert_allclose(read.opacities, [0.2])
    np.testing.assert_allclose(0.5 + SH_CONSTANT * read.harmonics[0, 0], [1, 0, 0], atol=1e-6)
    assert read.harmonics[0, 1].tolist() == [-4, 4, -4]


def test_points_round_trip_and_thin(path):
    positions, colours = np.arange(30).reshape(10, 3) / 7 + 5e6, np.arange(30, dtype=np.uint8).reshape(10, 3)
    write_points(path, positions, colours)
    for most, step in (None, 1), (5, 2):
        read = read_points(path, most)
        assert (read[0] == positions[::step]).all()
        assert (read[1] == colours[::step]).all()


@pytest.mark.parametrize("level", [np.uint8([51]), np.float32([0.2]), np.float32([51]), np.uint16([51 * 257])])
def test_point_colours_of_any_depth(path, level):
    save(path, dict.fromkeys("xyz", np.float32([0])) | dict.fromkeys(("red", "green", "blue"), level))
    assert read_points(path)[1].tolist() == [[51, 51, 51]]


@pytest.mark.parametrize(
    ("comment", "up"),
    [("Vertical Axis: z", [0, 0, 1]), ("Vertical axis: y", None), ("Vertical axis: 0 -3 4", [0, -0.6, 0.8])],
)
def test_other_trainers_comments(path, columns, comment, up):
    read = read_ply(save(path, columns, comments=[comment, "postshot.anti_aliasing=1", "offset 1e999 0 0"]))
    assert (read.up if up is None else read.up.tolist()) == up
    assert read.antialiased
    assert not read.origin.any()
