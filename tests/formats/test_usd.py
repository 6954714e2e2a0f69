import subprocess
import sys

import numpy as np
import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.axes import AXES
from splatsmith.addon.formats.usd import read_usd, write_usd
from splatsmith.addon.launch import python_command
from splatsmith.tests.splats.scenes import random_splats

ITS_OWN_PROTOTYPE = """def PointInstancer "Loop" {
    point3f[] positions = [(1, 0, 0), (2, 0, 0)]
    int[] protoIndices = [0, 0]
    rel prototypes = </Loop>
}"""


def field(more="", name="Field"):
    return f'def ParticleField3DGaussianSplat "{name}" {{\npoint3f[] positions = [(1, 0, 0)]\n{more}\n}}\n'


@pytest.fixture
def read(tmp_path):
    def read(text, stage="metersPerUnit = 1", note=pytest.fail):
        (tmp_path / "scene.usda").write_text(f"#usda 1.0\n(\n{stage}\n)\n{text}")
        return read_usd(tmp_path / "scene.usda", note)

    return read


def test_half_precision_serves_where_full_is_absent(read):
    splats = read(
        field("""
        half3[] positionsh = [(9, 9, 9)]
        half3[] scalesh = [(1, 2, 4), (9, 9, 9)]
        quath[] orientationsh = [(0, 1, 0, 0)]
        half[] opacitiesh = [0.25]
        uniform int radiance:sphericalHarmonicsDegree = 1
        half3[] radiance:sphericalHarmonicsCoefficientsh = [(1, 2, 3), (4, 5, 6), (7, 8, 9), (10, 11, 12)]""")
    )
    found = [getattr(splats, name).ravel().tolist() for name in ("positions", "scales", "rotations", "opacities")]
    assert found == [[1, 0, 0], [1, 2, 4], [0, 1, 0, 0], [0.25]]
    assert splats.harmonics.ravel().tolist() == list(range(1, 13))


def test_absent_and_short_arrays_get_the_schemas_defaults(read):
    notes = []
    splats = read(field("float3[] radiance:sphericalHarmonicsCoefficients = [(1, 2, 3)]"), note=notes.append)
    found = [getattr(splats, name).ravel().tolist() for name in ("scales", "rotations", "opacities", "harmonics")]
    assert found == [[1, 1, 1], [1, 0, 0, 0], [1], [0, 0, 0]]
    assert "too short" in notes[0]


def test_the_stage_places_its_visible_fields(read):
    text = f"""
    class "Kept" {{ {field()} }}
    def Xform "Moved" {{
        double3 xformOp:translate.timeSamples = {{1: (0, 0, 9), 5: (0, 0, 100)}}
        float xformOp:rotateZ = 90
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ"]
        {field()}
        {field('uniform token[] xformOpOrder = ["!resetXformStack!"]', "Reset")}
        {field('uniform token purpose = "proxy"', "Proxy")}
    }}
    def Xform "Hidden" {{ token visibility = "invisible"\n{field()} }}
    def "Instance" (instanceable = true\nreferences = </Kept>) {{}}
    def PointInstancer "Scattered" {{
        point3f[] positions = [(10, 0, 0), (20, 0, 0), (30, 0, 0)]
        int[] protoIndices = [0, 0, 0]
        int64[] invisibleIds = [1]
        rel prototypes = </Scattered/Field>
        {field()}
    }}"""
    splats = read(text, 'upAxis = "Z"\nmetersPerUnit = 0.5\nstartTimeCode = 5\nendTimeCode = 9')
    expected = [(0, 1, 100), (1, 0, 0), (1, 0, 0), (11, 0, 0), (31, 0, 0)]
    assert splats.positions == pytest.approx(0.5 * np.array(expected), abs=1e-6)
    assert (splats.scales == 0.5).all()
    assert splats.up.tolist() == [0, 0, 1]


def test_what_is_written_says_its_axis_unit_and_degree(tmp_path):
    splats = random_splats(1, 0, up=AXES["z"])
    splats.rotations[0] = 0, 1, 0, 0
    write_usd(tmp_path / "scene.usda", splats)
    text = (tmp_path / "scene.usda").read_text()
    assert all(words in text for words in ('upAxis = "Z"', "metersPerUnit = 1", "Degree = 0", "[(0, 1, 0, 0)]"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('def Mesh "Cube" {}', "holds no Gaussian splats"),
        ("def what", "damaged"),
        (ITS_OWN_PROTOTYPE, "instances of splats, and the limit"),
        (field("uniform int radiance:sphericalHarmonicsDegree = 9000"), "SH degree 9000"),
        (field('string[] scales = ["a"]'), "damaged"),
    ],
)
def test_damage_is_named(read, text, cause):
    with pytest.raises(InputError, match=rf"scene\.usda: .*{cause}"):
        read(text)


def test_damage_that_pxr_quotes_need_not_be_text(tmp_path):
    (tmp_path / "scene.usda").write_bytes(b"#usda 1.0\ndef \xd7 {}")
    with pytest.raises(InputError, match="damaged"):
        read_usd(tmp_path / "scene.usda")


def test_the_command_line_finds_pxr_without_loading_blender(tmp_path):
    write_usd(tmp_path / "scene.usdc", random_splats(3))
    command = [*python_command("addon.worker.cli"), "convert", "scene.usdc", "scene.ply"]
    subprocess.run(command, cwd=tmp_path, check=True)


def test_without_pxr_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    monkeypatch.delitem(sys.modules, "pxr", raising=False)
    with pytest.raises(InputError, match="usd-core"):
        write_usd(tmp_path / "scene.usdc", random_splats(3))
