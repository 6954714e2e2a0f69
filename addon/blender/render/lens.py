"""What differs from one sample of a frame to the next: the time, the place on the lens, and within the pixel."""

import math
from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...splats import Camera, Doubles
from .. import cameras
from ..drawing.view import Border, View

SHUTTER_OPENS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}  # in shutter lengths from the frame
LEAST_FOCUS = 1e-5
# Multiples of these, modulo 1, fill a square evenly however many are taken.
PLASTIC_STEPS = np.array([0.7548776662466927, 0.5698402909980532])
OTHER_STEPS = np.array([math.sqrt(2) - 1, math.sqrt(3) - 1])


@dataclass(frozen=True)
class Sample:
    """The same on every frame and every machine, so nothing flickers."""

    index: int
    count: int

    def delay(self, render: bpy.types.RenderSettings) -> float:
        """In frames."""
        share = SHUTTER_OPENS[render.motion_blur_position] + (self.index + 0.5) / self.count
        return share * float(render.motion_blur_shutter)

    @property
    def in_pixel(self) -> Doubles:
        """From the pixel's centre."""
        return (0.5 + self.index * OTHER_STEPS) % 1 - 0.5

    def on_aperture(self, dof: bpy.types.CameraDOFSettings) -> Doubles:
        """In radii of the aperture, with x right and y down."""
        if self.count == 1:
            return np.zeros(2)
        # Opposite points come in pairs, so that blur does not shift what it blurs.
        around, outwards = (0.5 + self.index // 2 * PLASTIC_STEPS) % 1
        angle, radius = math.pi * (around + self.index % 2), math.sqrt(outwards)
        if dof.aperture_blades >= 3:
            half = math.pi / dof.aperture_blades
            radius *= math.cos(half) / math.cos(angle % (2 * half) - half)
            angle += dof.aperture_rotation
        return radius * np.array([math.cos(angle) / dof.aperture_ratio, -math.sin(angle)])


def view_of(object: bpy.types.Object, render: bpy.types.RenderSettings, size: tuple[int, int], sample: Sample) -> View:
    """Through an evaluated camera object, from the sample's place on its lens."""
    camera = cameras.from_blender(object, render, size)
    if object.data.dof.use_dof:
        camera = _from_aperture(camera, object.data, sample)
    return View(camera, object.data.clip_start, object.data.clip_end, _border(render, size))


def jittered(view: View, sample: Sample) -> View:
    """For the edges of meshes. Splats carry their own screen filter, and would only blur."""
    x, y = view.camera.principal_point + sample.in_pixel
    return replace(view, camera=replace(view.camera, principal_point=(x, y)))


def _border(render: bpy.types.RenderSettings, size: tuple[int, int]) -> Border | None:
    if not render.use_border:
        return None
    shares = [(render.border_min_x, render.border_min_y), (render.border_max_x, render.border_max_y)]
    (left, bottom), (right, top) = (np.array(shares, np.float32) * np.array(size, np.float32)).astype(int).tolist()
    return left, size[1] - top, right - left, top - bottom


def _from_aperture(camera: Camera, data: bpy.types.Camera, sample: Sample) -> Camera:
    """The camera moved across its lens, such that the plane in focus stays where it is in the picture."""
    focal_length = 1 if camera.orthographic else data.lens / 1000  # as Cycles takes it
    offset = sample.on_aperture(data.dof) * focal_length / (2 * max(data.dof.aperture_fstop, 1e-5))
    focus = _focus_distance(camera, data.dof)
    if camera.orthographic:  # parallel rays do not show a move, so they swing about the point in focus
        swing = Vector((-offset[0], -offset[1], focus)).rotation_difference((0, 0, 1)).to_matrix().to_4x4()
        move = Matrix.Translation((0, 0, focus)) @ swing @ Matrix.Translation((0, 0, -focus))
        return replace(camera, camera_from_world=np.array(move) @ camera.camera_from_world)
    pose = camera.camera_from_world.copy()
    pose[:2, 3] -= offset
    x, y = camera.principal_point + offset * camera.focal / focus
    return replace(camera, camera_from_world=pose, principal_point=(x, y))


def _focus_distance(camera: Camera, dof: bpy.types.CameraDOFSettings) -> float:
    if not (target := dof.focus_object):
        return max(float(dof.focus_distance), LEAST_FOCUS)
    bone = target.pose and target.pose.bones.get(dof.focus_subtarget)
    point = target.matrix_world @ (bone.head if bone else Vector())
    return max(abs(float(camera.camera_from_world[2] @ [*point, 1])), LEAST_FOCUS)
