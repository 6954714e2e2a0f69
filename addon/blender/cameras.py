"""Camera values to and from Blender's cameras.

Blender keeps the lens and shift on the camera, but the size and shape of the pixels on the scene.
"""

import bpy
import numpy as np
from mathutils import Matrix

from ..errors import InputError
from ..splats import Camera, Doubles
from ..splats.transform import nearest_orthogonal

type Frame = tuple[int, int, float]  # the arguments of set_frame

# Blender's cameras have y up and look along -z. This turns either frame into the other.
FLIP = np.diag([1.0, -1.0, -1.0, 1.0])
OPTICS = ("lens", "sensor_fit", "sensor_width", "sensor_height", "shift_x", "shift_y")


def render_size(render: bpy.types.RenderSettings) -> tuple[int, int]:
    percentage = render.resolution_percentage
    return max(1, render.resolution_x * percentage // 100), max(1, render.resolution_y * percentage // 100)


def from_blender(
    object: bpy.types.Object, render: bpy.types.RenderSettings, size: tuple[int, int] | None = None
) -> Camera:
    """What a camera object sees, at `size` or the scene's. Pass the evaluated object to honour animation."""
    data = object.data
    if object.type != "CAMERA" or data.type not in {"PERSP", "ORTHO"}:
        raise InputError(f"{object.name}: only perspective and orthographic cameras can show splats")
    frame = *(size or render_size(render)), render.pixel_aspect_y / render.pixel_aspect_x
    return seen_by(data, np.array(object.matrix_world, np.float64), frame)


def seen_by(data: bpy.types.Camera, matrix: Doubles, frame: Frame) -> Camera:
    """What a camera sees from the place of an object with this matrix."""
    width, height, tallness = frame
    span = sensor_span(data.sensor_fit, width, height * tallness)
    sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    focal = span / data.ortho_scale if data.type == "ORTHO" else span * data.lens / sensor

    world_from_camera = matrix @ FLIP
    world_from_camera[:3, :3] = nearest_orthogonal(world_from_camera[:3, :3])  # scale does not change the picture
    return Camera(
        width,
        height,
        focal=(focal, focal / tallness),
        principal_point=(width / 2 - data.shift_x * span, height / 2 + data.shift_y * span / tallness),
        camera_from_world=np.linalg.inv(world_from_camera).astype(np.float64),
        orthographic=data.type == "ORTHO",
    )


def to_blender(camera: Camera, name: str) -> bpy.types.Object:
    """A new, unlinked camera object. It sees what `camera` does in a scene that has been given `set_frame`."""
    tallness = camera.focal[0] / camera.focal[1]
    data = bpy.data.cameras.new(name)
    span = sensor_span(data.sensor_fit, camera.width, camera.height * tallness)
    if camera.orthographic:
        data.type = "ORTHO"
        data.ortho_scale = span / camera.focal[0]
    else:
        data.lens = data.sensor_width * camera.focal[0] / span
    data.shift_x = (camera.width / 2 - camera.principal_point[0]) / span
    data.shift_y = (camera.principal_point[1] - camera.height / 2) * tallness / span
    object = bpy.data.objects.new(name, data)
    object.rotation_mode = "QUATERNION"  # Euler angles lose precision near their poles
    object.matrix_basis = Matrix((camera.world_from_camera @ FLIP).tolist())
    return object


def set_frame(render: bpy.types.RenderSettings, width: int, height: int, tallness: float) -> None:
    """Gives a scene a camera's pixels. `tallness` is a pixel's height over its width, which is fx / fy."""
    render.resolution_x, render.resolution_y = width, height
    render.pixel_aspect_x, render.pixel_aspect_y = max(1, 1 / tallness), max(1, tallness)  # neither may be below 1


def optics(data: bpy.types.Camera) -> dict[str, float | str]:
    """All that decides where a perspective camera shows a point."""
    return {name: getattr(data, name) for name in OPTICS}


def sensor_span(sensor_fit: str, width: float, height: float) -> float:
    """The side of the picture that the sensor and the shift are measured along, in pixel widths."""
    return {"HORIZONTAL": width, "VERTICAL": height, "AUTO": max(width, height)}[sensor_fit]
