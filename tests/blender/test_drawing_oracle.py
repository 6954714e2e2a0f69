import subprocess

import numpy as np
import pytest

from splatsmith.addon.blender.drawing import Picture, View
from splatsmith.addon.jobs import runtime
from splatsmith.tests.blender import oracle_cases
from splatsmith.tests.blender.marks import needs_runtime
from splatsmith.tests.blender.offscreen import layer, psnr

pytestmark = needs_runtime


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    path = tmp_path_factory.mktemp("oracle") / "pictures.npz"
    subprocess.run([runtime.find_python(), "-m", oracle_cases.__name__, path], check=True)
    with np.load(path) as pictures:
        return dict(pictures)


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("name", oracle_cases.CASES)
def test_the_picture_is_the_oracles(references, renderer, name, precise):
    splats, matrix, camera = oracle_cases.CASES[name]
    picture = Picture(camera.width, camera.height, precise=precise)
    renderer.draw(picture, [layer(splats, matrix)], View(camera, oracle_cases.NEAR, 100))
    pixels = picture.read()
    assert pixels.alpha.mean() > 0.005
    assert psnr(np.dstack([pixels.colour, pixels.alpha]), references[name]) > (60 if precise else 50)
