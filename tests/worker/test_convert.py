import numpy as np
import pytest

from splatsmith.addon.formats.any_format import read_splats, write_splats
from splatsmith.addon.formats.axes import AXES
from splatsmith.addon.splats.colour import graded
from splatsmith.addon.splats.subsets import subset, with_sh_degree
from splatsmith.addon.splats.transform import standing, transformed
from splatsmith.addon.worker.cli import main
from splatsmith.tests.formats.comparing import assert_alike, matched
from splatsmith.tests.splats.scenes import balls, random_splats
from splatsmith.tests.synthetic import orbit, seed_points

TILTED = random_splats(30, 2, up=np.array([0.48, -0.8, 0.36]))


@pytest.fixture
def convert(tmp_path):
    def convert(splats, source, output, *flags):
        write_splats(tmp_path / source, splats)
        assert main(["convert", str(tmp_path / source), str(tmp_path / output), *map(str, flags)]) == 0
        return read_splats(tmp_path / output)

    return convert


def stood(splats, up=None):
    return transformed(splats, standing(splats.up if up is None else up))


@pytest.mark.parametrize(("output", "up"), [("b.glb", "y"), ("b.usdc", "y"), ("b.spz", "y"), ("b.splat", "-y")])
def test_a_scene_stands_upright_by_the_outputs_convention(convert, output, up):
    result = convert(TILTED, "a.ply", output)
    assert (result.up == AXES[up]).all()
    assert matched(stood(result), stood(TILTED)).positions == pytest.approx(stood(TILTED).positions, abs=3e-4)


def test_shapes_and_colours_turn_with_it_and_back(convert):
    splats = random_splats(30, 3)
    there = convert(splats, "a.ply", "b.glb")
    assert (there.positions == splats.positions * (1, -1, -1)).all()
    assert_alike(convert(there, "b.glb", "c.ply"), splats)


@pytest.mark.parametrize("output", ["b.ply", "b.compressed.ply", "b.sog"])
def test_formats_that_can_say_what_is_up_keep_the_captures_coordinates(convert, output):
    result = convert(TILTED, "a.ply", output)
    assert result.up == pytest.approx(TILTED.up)
    assert matched(result, TILTED).positions == pytest.approx(TILTED.positions, abs=2e-3)


def test_either_up_can_be_overridden(convert):
    assert_alike(stood(convert(TILTED, "a.ply", "b.ply", "--up=-z"), AXES["-y"]), stood(TILTED, AXES["-z"]))
    assert_alike(stood(convert(TILTED, "a.ply", "b.ply", "--output-up=-y"), AXES["-y"]), stood(TILTED))
    assert_alike(convert(TILTED, "a.ply", "b.usdc", "--output-up", "z"), stood(TILTED))
    assert_alike(convert(TILTED, "a.ply", "b.glb", "--output-up", "keep"), TILTED)


def test_fewer_splats_and_bands(convert):
    result = convert(TILTED, "a.ply", "b.ply", "--reduce", 10, "--sh-degree", 1)
    assert (len(result), result.sh_degree) == (10, 1)
    assert_alike(convert(TILTED, "a.ply", "b.ply", "--reduce", 1000, "--sh-degree", 3), TILTED)


@pytest.mark.parametrize("output", ["b.compressed.ply", "b.sog", "b.spz", "b.glb", "b.usdc"])
def test_every_format_takes_fewer_bands(convert, output):
    lowered = convert(TILTED, "a.ply", output, "--sh-degree", 1)
    assert_alike(lowered, convert(with_sh_degree(TILTED, 1), "a.ply", output))


def test_a_capture_decides_which_splats_matter(convert, capture):
    splats = balls([(0, 0, 0), (0, 0, 500)], np.eye(3)[:2], size=[[0.2], [1.0]])
    splats.positions[:] -= 7
    splats.origin[:] = 7
    result = convert(splats, "a.ply", "b.ply", "--reduce", 1, "--capture", capture)
    assert result.positions[0] + result.origin == pytest.approx((0, 0, 0), abs=0.1)


@pytest.fixture(scope="module")
def trained():
    positions, colours = seed_points(orbit(), 1500)
    return balls(positions, colours / 255, size=0.05)


def test_a_capture_takes_its_splats_though_cropped_and_graded(convert, capture, trained):
    edited = graded(subset(trained, trained.positions[:, 0] > 0), exposure=-1, temperature=0.5)
    assert len(convert(edited, "a.ply", "b.ply", "--reduce", 300, "--capture", capture)) == 300


@pytest.mark.parametrize(
    "motion",
    [np.diag([1.0, -1, -1, 1]), standing(AXES["-y"]), np.eye(4) + 100 * np.eye(4, k=3)],
    ids=["on its head", "on its side", "out of sight"],
)
def test_a_capture_refuses_splats_that_do_not_line_up(tmp_path, capsys, capture, trained, motion):
    source, output = tmp_path / "a.ply", tmp_path / "b.ply"
    write_splats(source, transformed(trained, motion))
    assert main(["convert", str(source), str(output), "--reduce", "300", "--capture", str(capture)]) == 2
    assert f"{capture}: the splats do not line up with these photos" in capsys.readouterr().err
    assert not output.exists()
