import base64
import json
from dataclasses import replace

import numpy as np
import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.gltf import read_gltf, write_gltf
from splatsmith.addon.formats.spz import read_spz, write_spz
from splatsmith.addon.splats import SH_CONSTANT
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import joined, transformed
from splatsmith.tests.formats.comparing import assert_alike
from splatsmith.tests.splats.scenes import affine, random_splats

KHR = "KHR_gaussian_splatting"
SPLATS = random_splats(6, 1)
XYZW = np.roll(SPLATS.rotations, -1, axis=1)


class Document(dict):
    """A .gltf of SPLATS, to be changed."""

    def __init__(self, path):
        write_gltf(path, SPLATS)
        super().__init__(json.loads(path.read_text()))
        self.path, self.primitive = path, self["meshes"][0]["primitives"][0]
        self.attributes, self.extension = self.primitive["attributes"], self.primitive["extensions"][KHR]

    def add_view(self, data, **more):
        self["buffers"].append({"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()})
        self["bufferViews"].append({"buffer": len(self["buffers"]) - 1, "byteLength": len(data), **more})
        return len(self["bufferViews"]) - 1

    def add(self, rows, normalized=False):
        """With a gap after each row, as interleaving leaves."""
        code = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}[rows.dtype.name]
        padded = np.pad(rows, ((0, 0), (4, 4 - rows.shape[1])))
        view = self.add_view(padded.tobytes(), byteStride=padded.strides[0])
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[rows.shape[1]]
        accessor = {"bufferView": view, "byteOffset": 4 * rows.itemsize, "componentType": code, "type": kind}
        self["accessors"].append(accessor | {"count": len(rows), "normalized": normalized})
        return len(self["accessors"]) - 1

    def read(self, note=pytest.fail):
        self.path.write_text(json.dumps(self))
        return read_gltf(self.path, note)


@pytest.fixture
def document(tmp_path):
    return Document(tmp_path / "folder/scene.gltf")


def test_what_is_written_follows_the_extension(document):
    assert (document["extensionsUsed"], document.primitive["mode"]) == ([KHR], 0)
    assert document.extension == {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}
    data = base64.b64decode(document["buffers"][0]["uri"].partition(",")[2])

    def stored(name):
        view = document["bufferViews"][document["accessors"][document.attributes[name]]["bufferView"]]
        return np.frombuffer(data, "<f4", view["byteLength"] // 4, view["byteOffset"]).reshape(6, -1)

    assert (stored(f"{KHR}:ROTATION") == XYZW).all()
    assert (stored(f"{KHR}:SCALE") == SPLATS.scales).all()
    assert (stored(f"{KHR}:SH_DEGREE_1_COEF_2") == SPLATS.harmonics[:, 3]).all()
    assert document["accessors"][document.attributes["POSITION"]]["max"] == SPLATS.positions.max(0).tolist()


def test_nodes_place_every_primitive_of_the_scene(document):
    plain = {**document.primitive, "indices": document.add(np.array([[4], [1]], np.uint8))}
    plain["attributes"] = {name: index for name, index in document.attributes.items() if "DEGREE_1" not in name}
    document["meshes"].append({"primitives": [{"attributes": {"POSITION": 0}}, plain]})
    parent, child = affine((2, 2, 2), (1, 2, 3, 4), (5, 6, 7)), affine((1, 0.5, 2), (4, 0, 1, 2))
    pose = {"rotation": (np.array([2, 3, 4, 1]) / 30**0.5).tolist(), "scale": [2, 2, 2], "translation": [5, 6, 7]}
    document["nodes"] = [
        {"mesh": 0, "children": [1, 2], **pose},
        {"mesh": 0, "matrix": child.T.ravel().tolist()},
        {"mesh": 1},
        {"mesh": 0, "name": "in no scene"},
    ]
    two = subset(replace(SPLATS, harmonics=SPLATS.harmonics[:, :1]), [4, 1])
    parts = transformed(SPLATS, parent), transformed(SPLATS, parent @ child), transformed(two, parent)
    assert_alike(document.read(), joined(parts))


@pytest.mark.parametrize(("signed", "unsigned"), [(np.int8, np.uint8), (np.int16, np.uint16)])
def test_quantised_attributes(document, signed, unsigned):
    stored = {
        "ROTATION": (XYZW, signed),
        "SCALE": (SPLATS.scales, unsigned),
        "OPACITY": (SPLATS.opacities[:, None], unsigned),
    }
    for name, (rows, kind) in stored.items():
        document.attributes[f"{KHR}:{name}"] = document.add(np.rint(rows * np.iinfo(kind).max).astype(kind), True)
    document.attributes["POSITION"] = document.add(np.rint(100 * SPLATS.positions).astype(signed))
    expected, step = replace(SPLATS, positions=100 * SPLATS.positions), 1 / np.iinfo(signed).max
    assert_alike(document.read(), expected, positions=0.5, log_scales=20 * step, rotations=step, opacities=step)


def test_the_drafts_names_and_logarithms(document):
    rgba = np.column_stack([0.5 + SH_CONSTANT * SPLATS.harmonics[:, 0], SPLATS.opacities])
    drafted = {name.replace(f"{KHR}:", "_"): index for name, index in document.attributes.items()}
    del drafted["_OPACITY"], drafted["_SH_DEGREE_0_COEF_0"]
    drafted |= {"COLOR_0": document.add(rgba), "_SCALE": document.add(np.log(SPLATS.scales))}
    document.primitive.update(attributes=drafted, extensions={KHR: {}})
    assert_alike(document.read(), SPLATS)


def test_linear_colours_become_srgb(document):
    document.extension["colorSpace"], notes = "lin_rec709_display", []
    grey = np.full((6, 3), (0.214 - 0.5) / SH_CONSTANT, np.float32)
    document.attributes[f"{KHR}:SH_DEGREE_0_COEF_0"] = document.add(grey)
    harmonics = document.read(notes.append).harmonics
    assert harmonics[:, 0] == pytest.approx(0, abs=1e-3)
    assert harmonics[:, 1:] == pytest.approx(1.08 * SPLATS.harmonics[:, 1:], rel=0.05)
    assert "converted to sRGB" in notes[0]


def test_an_anti_aliasing_mark_may_be_false(document):
    document.primitive["extras"] = {"antialiased": False}
    assert not document.read().antialiased


def test_spz_compression(document, tmp_path):
    write_spz(tmp_path / "inner.spz", SPLATS)
    view = document.add_view((tmp_path / "inner.spz").read_bytes())
    document.extension["extensions"] = {f"{KHR}_compression_spz_2": {"bufferView": view}}
    for accessor in document["accessors"]:
        del accessor["bufferView"]
    assert_alike(document.read(), read_spz(tmp_path / "inner.spz"))


def test_a_buffer_may_lie_in_the_files_folder_and_nowhere_else(document, tmp_path):
    buffer, folder = document["buffers"][0], document.path.parent
    (folder / "daten").mkdir()
    for path in tmp_path / "outside.bin", folder / "daten/größe 1.bin":
        path.write_bytes(base64.b64decode(buffer["uri"].partition(",")[2]))
    (folder / "link.bin").symlink_to(outside := tmp_path / "outside.bin")
    for buffer["uri"] in "daten/gr%C3%B6%C3%9Fe%201.bin", "./daten\\größe 1.bin":
        assert_alike(document.read(), SPLATS)
    for buffer["uri"] in "../outside.bin", "%2E%2E\\outside.bin", str(outside), outside.as_uri(), "link.bin", "C:a.bin":
        with pytest.raises(InputError, match="not in the file's own folder"):
            document.read()
    buffer["uri"] = "lost.bin"
    with pytest.raises(InputError, match=r"lost\.bin' is missing"):
        document.read()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d["asset"].update(version="3.0"), "unknown glTF version 3.0"),
        (lambda d: d.primitive.pop("extensions"), "meshes or points, not Gaussian splats"),
        (lambda d: d.extension.update(kernel="beta"), "unknown kernel"),
        (lambda d: d.attributes.pop(f"{KHR}:SCALE"), "lacks.*SCALE"),
        (lambda d: d["accessors"][0].update(count=20_000_000), "claims 20,000,000"),
        (lambda d: d["accessors"][1].update(count=5), "does not fit"),
        (lambda d: d["accessors"][1].update(byteOffset=-4), "cut short"),
        (lambda d: d["accessors"][1].pop("bufferView"), "not supported"),
        (lambda d: d["bufferViews"][0].update(extensions={"EXT_meshopt_compression": {}}), "needs EXT_meshopt"),
        (lambda d: d["bufferViews"][0].update(byteLength=10**9), "outside its buffer"),
        (lambda d: d["nodes"][0].update(children=[0]), "more than once"),
        (lambda d: d["nodes"][0].update(mesh=-1), "no number -1"),
        (lambda d: d["nodes"][0].update(rotation=[0, 0, 0, 0]), "transform that is not finite"),
        (lambda d: d.update(nodes="none"), "damaged"),
    ],
)
def test_damage_is_named(document, damage, cause):
    damage(document)
    with pytest.raises(InputError, match=rf"scene\.gltf: .*{cause}"):
        document.read()
