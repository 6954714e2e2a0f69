from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from scipy.spatial.transform import Rotation

from splatsmith.addon.splats.harmonics import basis
from splatsmith.addon.splats.transform import joined, quaternions_of, rotation_matrices, standing, transformed
from splatsmith.tests.splats.scenes import MAPS, affine, random_splats

DIRECTIONS = Rotation.random(40, rng=1).apply([0, 0, 1])


def covariances(splats):
    axes = Rotation.from_quat(splats.rotations, scalar_first=True).as_matrix() * splats.scales[:, None, :]
    return axes @ axes.transpose(0, 2, 1)


def test_the_basis_is_scipys_made_real():
    polar, azimuth = np.arccos(DIRECTIONS[:, 2]), np.arctan2(DIRECTIONS[:, 1], DIRECTIONS[:, 0])
    values = basis(DIRECTIONS, 4)
    for band in range(5):
        for order in range(-band, band + 1):
            harmonic = special.sph_harm_y(band, abs(order), polar, azimuth) * (2**0.5 if order else 1)
            expected = harmonic.imag if order < 0 else harmonic.real
            assert values[:, band * (band + 1) + order] == pytest.approx(expected, abs=1e-12)


def test_quaternions_and_matrices_convert_both_ways_half_turns_included():
    rotations = Rotation.concatenate([Rotation.random(50, rng=0), Rotation.from_rotvec(np.pi * np.eye(3))])
    assert rotation_matrices(3 * rotations.as_quat(scalar_first=True)) == pytest.approx(rotations.as_matrix())
    assert rotation_matrices(quaternions_of(rotations.as_matrix())) == pytest.approx(rotations.as_matrix())


@pytest.mark.parametrize("matrix", [*MAPS.values(), affine((1, 1, 0))], ids=[*MAPS, "flattened"])
def test_the_gaussians_follow_the_map(matrix):
    splats, linear = random_splats(), matrix[:3, :3]
    moved = transformed(splats, matrix)
    assert moved.positions == pytest.approx(splats.positions @ linear.T + matrix[:3, 3], abs=1e-6)
    assert covariances(moved) == pytest.approx(linear @ covariances(splats) @ linear.T, abs=1e-6)
    assert np.linalg.norm(moved.rotations, axis=1) == pytest.approx(1, abs=1e-6)
    assert moved.scales.min() >= 0
    assert not moved.origin.any()


@pytest.mark.parametrize("degree", range(5))
@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 2, 2), (0.5, 3, -1)])
def test_colours_turn_and_mirror_but_do_not_stretch(degree, scale):
    splats, orthogonal = random_splats(20, degree), affine(np.sign(scale))[:3, :3]
    seen = basis(DIRECTIONS @ orthogonal.T, degree) @ transformed(splats, affine(scale)).harmonics
    assert seen == pytest.approx(basis(DIRECTIONS, degree) @ splats.harmonics, abs=1e-5)


@pytest.mark.parametrize(("origin", "shift"), [((5e5, 4e6, 10), (1, 2, 3)), ((0, 0, 0), (5e5, 4e6, 10))])
def test_distant_splats_keep_their_precision(origin, shift):
    splats, matrix = random_splats(origin=np.array(origin, float)), affine(shift=shift)
    moved = transformed(splats, matrix)
    expected = (splats.origin + splats.positions) @ matrix[:3, :3].T + shift
    assert np.abs(moved.origin + moved.positions - expected).max() < 1e-6


def test_a_shapeless_splat_does_not_spoil_the_others():
    splats = random_splats(5)
    rotations = splats.rotations.copy()
    rotations[0] = 0
    moved = transformed(replace(splats, rotations=rotations), MAPS["stretched"])
    assert moved.scales[1:] == pytest.approx(transformed(splats, MAPS["stretched"]).scales[1:])
    assert not moved.scales[0].any()


@pytest.mark.parametrize("name", MAPS)
def test_no_splats(name):
    assert transformed(random_splats(0), MAPS[name]).harmonics.shape == (0, 16, 3)


def test_thin_splats_keep_their_thickness_under_an_uneven_scale():
    splats, linear = random_splats(), MAPS["sheared"][:3, :3]
    splats.scales[::2, 0], splats.scales[::3, 1] = 1e-9, 1e-6
    moved = transformed(splats, MAPS["sheared"])
    volumes = splats.scales.prod(1, np.float64) * abs(np.linalg.det(linear))
    assert moved.scales.prod(1, np.float64) == pytest.approx(volumes, rel=1e-4, abs=0)
    assert covariances(moved) == pytest.approx(linear @ covariances(splats) @ linear.T, abs=1e-6)


@pytest.mark.parametrize("up", [(0, 0, 1), (0, 0, -0.9999999), (1e-5, 0, -1), (0, -1, 0), (1, 2, -3)])
def test_standing_is_the_least_rotation_that_takes_up_to_z(up):
    up = np.array(up, float)
    rotation, unit = Rotation.from_matrix(standing(up)[:3, :3]), up / np.linalg.norm(up)
    assert rotation.apply(unit) == pytest.approx((0, 0, 1), abs=1e-7)
    assert rotation.magnitude() == pytest.approx(np.arccos(unit[2]), abs=1e-7)


def test_joined_parts_keep_their_places_and_colours():
    first, second = random_splats(3, 0, origin=np.array([5.0, 0, 0])), random_splats(4, 2, antialiased=True)
    whole = joined([first, second])
    assert whole.positions + whole.origin == pytest.approx(
        np.vstack([first.positions + first.origin, second.positions]), abs=1e-6
    )
    assert (whole.harmonics[3:] == second.harmonics).all()
    assert not whole.harmonics[:3, 1:].any()
    assert whole.antialiased
