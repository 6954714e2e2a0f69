import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.capture import load_photo, read_capture
from splatsmith.addon.splats import Camera
from splatsmith.tests import synthetic
from splatsmith.tests.blender.backgrounds import background_as_blender_draws_it, spots

pytestmark = pytest.mark.usefixtures("addon")


@pytest.mark.parametrize(
    ("size", "radial", "orientation"), [((240, 160), 0, 1), ((240, 160), 0.15, 1), ((160, 240), 0.15, 6)]
)
def test_the_background_lies_where_training_sees_the_photo(size, radial, orientation, tmp_path):
    width, height = size
    frames = [
        (f"{index}.jpg", Camera(*size, (250, 270), (0.4 * width, 0.62 * height), camera.camera_from_world))
        for index, camera in enumerate(synthetic.orbit(3))
    ]
    synthetic.write_colmap(tmp_path / "sparse/0", frames, radial=radial)
    pixels = np.zeros((height, width, 3), np.uint8)
    for channel, (x, y) in enumerate([(0.2, 0.3), (0.75, 0.35), (0.4, 0.8)]):
        pixels[int(y * height) :, int(x * width) :][:8, :8, channel] = 255
    exif = Image.Exif()
    exif[274] = orientation
    (tmp_path / "images").mkdir()
    for name, _ in frames:
        Image.fromarray(np.rot90(pixels, orientation == 6)).save(
            tmp_path / "images" / name, exif=exif, quality=100, subsampling=0
        )

    bpy.ops.splatsmith.import_capture(filepath=str(tmp_path))
    view = read_capture(tmp_path).views[0]
    drawn = background_as_blender_draws_it(view.camera.width, view.camera.height)
    np.testing.assert_allclose(spots(drawn), spots(load_photo(view, 1000).pixels), atol=1.2 if radial else 0.2)
