from dataclasses import replace
from fractions import Fraction

import av
import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.blender import cameras
from splatsmith.addon.capture import load_photo
from splatsmith.tests import synthetic
from splatsmith.tests.blender.backgrounds import background_as_blender_draws_it, spots
from splatsmith.tests.blender.scene_cameras import POINTS, capture_to_train, place_by_hand

pytestmark = pytest.mark.usefixtures("addon")

SIZE = 240, 160
LENSES = {
    "POLYNOMIAL": {"k1": -0.2, "k2": 0.1, "k3": 0.05},
    "DIVISION": {"division_k1": 0.2, "division_k2": -0.1},
    "NUKE": {"nuke_k1": -0.1, "nuke_k2": 0.02, "nuke_p1": 0.1, "nuke_p2": -0.08},
    "BROWN": {"brown_k1": -0.2, "brown_k4": 0.5, "brown_p1": 0.03, "brown_p2": -0.02},
}


def write_spots(path):
    pixels = np.zeros((*SIZE[::-1], 3), np.uint8)
    for channel, (x, y) in enumerate([(45, 40), (180, 55), (90, 115)]):
        pixels[y : y + 8, x : x + 8, channel] = 255
    Image.fromarray(pixels).save(path)
    return path


def keyframed(photo, frames):
    """A camera that goes along the orbit, with a keyframe on each of the frames."""
    orbit = synthetic.orbit(20, SIZE)
    object = place_by_hand(orbit[0], photo)
    for frame, camera in zip(frames, orbit, strict=False):
        object.location = camera.position
        object.keyframe_insert("location", frame=frame)
    bpy.context.scene.camera = object
    return object, object.data.background_images[0]


def show_clip(background, path):
    background.source, background.clip = "MOVIE_CLIP", bpy.data.movieclips.load(str(path))
    background.alpha = 1
    bpy.context.scene.view_settings.view_transform = "Standard"
    return background.clip


def drawn_as_trained(view, object):
    """Where the spots are in Blender's camera view, and where the view that is trained on puts them in it."""
    render = bpy.context.scene.render
    drawn = spots(background_as_blender_draws_it(render.resolution_x, render.resolution_y))
    pixels = spots(load_photo(view, 1000).pixels)[:, ::-1] + 0.5
    rays = np.c_[(pixels - view.camera.principal_point) / view.camera.focal, np.ones((3, 2))]
    trained = cameras.from_blender(object, render).project((rays @ view.camera.world_from_camera.T)[:, :3])
    return drawn[:, ::-1] + 0.5, trained


@pytest.mark.parametrize(
    ("frame", "fit", "method"),
    [((300, 150, 1), "AUTO", "FIT"), ((240, 260, 1.2), "HORIZONTAL", "CROP"), ((240, 160, 1.1), "VERTICAL", "STRETCH")],
)
def test_a_photo_is_trained_on_where_blender_shows_it(frame, fit, method, tmp_path):
    cameras.set_frame(bpy.context.scene.render, *frame)
    object, _ = (place_by_hand(camera, write_spots(tmp_path / "a.png"), method) for camera in synthetic.orbit(2))
    bpy.context.scene.camera, object.data.sensor_fit = object, fit
    background = object.data.background_images[0]
    background.offset, background.scale, background.rotation, background.alpha = (0.05, -0.08), 0.8, 0.3, 1
    background.use_flip_x = background.use_flip_y = method == "CROP"
    view = next(view for view in capture_to_train(tmp_path).views if view.name == "a.png")
    np.testing.assert_allclose(*drawn_as_trained(view, object), atol=0.3)


@pytest.mark.parametrize("model", LENSES)
def test_a_clip_is_undistorted_as_blender_does_it(model, tmp_path):
    cameras.set_frame(bpy.context.scene.render, *SIZE, 1)
    first, _ = (write_spots(tmp_path / f"{number}.png") for number in (1, 2))
    object, background = keyframed(first, (1, 2))
    lens = show_clip(background, first).tracking.camera
    lens.distortion_model, lens.focal_length_pixels, lens.principal_point = model, 180, (0.1, -0.15)
    lens.pixel_aspect = 1.2
    for name, value in LENSES[model].items():
        setattr(lens, name, value)
    background.clip_user.use_render_undistorted = True
    view = capture_to_train(tmp_path).views[0]
    drawn, trained = drawn_as_trained(view, object)
    np.testing.assert_allclose(drawn, trained, atol=0.4)
    assert np.abs(drawn - drawn_as_trained(replace(view, warp=None), object)[1]).max() > 2


def write_video(path, times):
    """Frames that get lighter, at these thirtieths of a second."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=30, width=64, height=48)
        for index, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 * index + 20, np.uint8))
            frame.pts, frame.time_base = time, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("kind", ["clip", "image"])
@pytest.mark.parametrize("source", ["MOVIE", "SEQUENCE"])
def test_each_frame_gets_the_picture_that_blender_shows(kind, source, tmp_path):
    scene, file = bpy.context.scene, tmp_path / "shot_0002.png"
    for number in range(2, 13):
        Image.new("RGB", (64, 48), (20 * number,) * 3).save(tmp_path / f"shot_{number:04}.png")
    if source == "MOVIE":
        file = write_video(tmp_path / "shot.mp4", [0, 1, 2, 3, 4, 7, 8, 9, 10, 11, 12])
    object, background = keyframed(file, range(12, 18))
    background.image.source, background.alpha = source, 1
    background.image_user.frame_duration = 20
    timing = show_clip(background, file) if kind == "clip" else background.image_user
    timing.frame_start, timing.frame_offset = 10, 1
    cameras.set_frame(scene.render, 64, 48, 1)

    views = capture_to_train(tmp_path).views
    assert scene.frame_current == 1
    for frame, view in zip(range(12, 18), views, strict=True):
        scene.frame_set(frame)
        np.testing.assert_allclose(view.camera.position, object.location, atol=1e-5)
        shown = background_as_blender_draws_it(64, 48)[12, 16, 0]
        assert abs(int(load_photo(view, 64).pixels[12, 16, 0]) - int(shown)) < 5


def test_the_trackers_solution_trains_with_its_bundles(tmp_path):
    scene, k1 = bpy.context.scene, -0.15
    truth = [replace(camera, focal=(200, 200)) for camera in synthetic.orbit(40, SIZE)[:6]]
    files = [write_spots(tmp_path / f"{number}.png") for number in range(1, 8)]  # the last is not tracked
    clip = scene.active_clip = bpy.data.movieclips.load(str(files[0]))
    lens = clip.tracking.camera
    lens.focal_length_pixels, lens.principal_point, lens.k1 = 200, (0.02, 0.04), k1
    marked = []
    for camera in truth:
        rays = (camera.project(POINTS) - camera.principal_point) / 200
        marked.append((rays * (1 + k1 * (rays**2).sum(1, keepdims=True)) * 200 + camera.principal_point) / SIZE)
    for places in np.transpose(marked, (1, 0, 2)):
        track = clip.tracking.tracks.new(frame=1)
        for frame, (x, y) in enumerate(places, 1):
            track.markers.insert_frame(frame, co=(x, 1 - y))
    clip.tracking.objects[0].keyframe_b = 6
    area = bpy.context.window_manager.windows[0].screen.areas[0]
    area.type = "CLIP_EDITOR"
    area.spaces.active.clip = clip
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0], area=area):
        bpy.ops.clip.solve_camera()
    clip.frame_start = 5
    bpy.ops.object.camera_add(location=(1, 2, 3), rotation=(1, 0, 2))
    bpy.context.object.scale = 3, 3, 3
    bpy.context.object.constraints.new("CAMERA_SOLVER")

    capture = capture_to_train(tmp_path)
    assert [view.photo for view in capture.views] == files[:6]
    for view, places in zip(capture.views, marked, strict=True):
        x, y = (2 * view.camera.project(capture.seed_positions) / SIZE - 1).T
        np.testing.assert_allclose(view.warp.places(x, y).diagonal(0, 1, 2).T * SIZE, places * SIZE, atol=0.05)
