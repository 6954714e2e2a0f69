"""Scenes to compare with the oracle. Run as a script, it saves the oracle's pictures: torch stays out of bpy's way."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from splatsmith.addon.splats import Camera
from splatsmith.addon.splats.transform import transformed
from splatsmith.tests.splats.scenes import MAPS, affine, random_splats

NEAR = 0.2
CAMERA = Camera(96, 64, (100, 110), (40, 36), affine(turn=(5, 1, -2, 1), shift=(0, 0, 4)))
INSIDE = replace(CAMERA, focal=(50, 55), camera_from_world=affine(shift=(0, 0, 0.3)))
STILL = np.eye(4)
NEEDLES = replace(random_splats(), scales=np.tile(np.float32([20, 1e-4, 1e-4]), (300, 1)))

CASES = {  # splats, their object's matrix, the camera
    "plain": (random_splats(), STILL, CAMERA),
    "tiny": (random_splats(size=0.01), STILL, CAMERA),
    "antialiased": (random_splats(size=0.01, antialiased=True), STILL, CAMERA),
    "needles": (NEEDLES, STILL, CAMERA),
    "from inside": (random_splats(), STILL, INSIDE),
    "orthographic": (random_splats(), STILL, replace(CAMERA, focal=(25, 27), orthographic=True)),
    **{name: (random_splats(), matrix, CAMERA) for name, matrix in MAPS.items()},
}


def main(path):
    import torch

    from splatsmith.tests import oracle

    pictures = {}
    for name, (local, matrix, camera) in CASES.items():
        splats = transformed(local, matrix)
        tensors = SimpleNamespace(
            positions=torch.tensor(splats.positions).double(),
            rotations=torch.tensor(splats.rotations).double(),
            log_scales=torch.tensor(splats.scales).double().log(),
            opacity_logits=torch.tensor(splats.opacities).double().logit(),
            harmonics=torch.tensor(splats.harmonics).double(),
        )
        reference = oracle.render(tensors, camera, NEAR, splats.antialiased)
        pictures[name] = np.dstack([reference.colour.numpy(), reference.alpha.numpy()])
    np.savez(path, **pictures)


if __name__ == "__main__":
    main(sys.argv[1])
