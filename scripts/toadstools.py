"""The demo's subject: toadstools and ferns on a mossy mound, built from formulas."""

import math
from collections.abc import Callable

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector, noise

type Colour = tuple[float, float, float]

MOUND_RADIUS = 1.25
# x, y, height, cap radius, lean
TOADSTOOLS = [
    (0.05, 0.15, 1.30, 0.66, (-0.06, 0.10)),
    (-0.58, -0.30, 0.68, 0.38, (0.16, -0.26)),
    (0.52, -0.48, 0.42, 0.24, (0.24, 0.22)),
    (0.18, -0.78, 0.22, 0.12, (0.30, -0.10)),
    (0.30, 0.80, 0.45, 0.26, (-0.35, 0.15)),
]
FERNS = [(-0.62, 0.52, 0.95), (0.80, 0.12, 0.70)]  # x, y, length
STONES = [(-0.22, -0.82, 0.17), (-0.92, 0.02, 0.15), (0.88, -0.42, 0.12), (-0.10, 0.92, 0.16), (-0.44, -0.86, 0.08)]


def build() -> list[bpy.types.Object]:
    """Fills the current scene, and returns the objects to capture."""
    random = np.random.default_rng(7)
    objects = [_mound(), _grass(random)]
    objects += [part for toadstool in TOADSTOOLS for part in _toadstool(random, *toadstool)]
    objects += [_fern(random, *fern) for fern in FERNS]
    objects += [_stone(*stone) for stone in STONES]
    _light(bpy.context.scene)
    return objects


def _ground(x: float, y: float) -> Vector:
    dome = 0.28 * (1 - (x * x + y * y) / MOUND_RADIUS**2)
    return Vector((x, y, dome + 0.07 * noise.noise((2 * x, 2 * y, 0))))


def _mound() -> bpy.types.Object:
    def shape(along: float, angle: float) -> tuple[Vector, Vector]:
        below = max(0.0, 1 - 2 * along)  # from 1 at the tip of the underside to 0 at the rim
        radius = MOUND_RADIUS * min(2 - 2 * along, math.sqrt(1 - below**2))
        point = _ground(radius * math.cos(angle), radius * math.sin(angle))
        point.z = point.z * (1 - below) - 0.5 * below
        point += 0.09 * noise.noise_vector(2.5 * point) + 0.025 * noise.noise_vector(11 * point)
        patch = 0.5 + 0.7 * noise.noise(4 * point) + 0.5 * noise.noise(19 * point)
        moss, soil = (
            _mix((0.02, 0.06, 0.01), (0.14, 0.22, 0.02), patch),
            _mix((0.04, 0.02, 0.01), (0.2, 0.1, 0.05), patch),
        )
        return point, moss.lerp(soil, min(1, max(0, 8 * below - 2 * patch)))

    return _lathe("Mound", shape, rings=90, segments=160, roughness=0.95)


def _toadstool(
    random: np.random.Generator, x: float, y: float, height: float, radius: float, lean: tuple[float, float]
) -> list[bpy.types.Object]:
    def cap_at(polar: float, angle: float) -> Vector:
        reach = radius * math.sin(polar) * (1 + 0.03 * math.sin(3 * angle + 9 * x))
        return Vector(
            (reach * math.cos(angle), reach * math.sin(angle), height - 0.62 * radius * (1 - math.cos(polar)))
        )

    def cap(along: float, angle: float) -> tuple[Vector, Vector]:
        return cap_at(1.6 * (1 - along), angle), _mix((0.85, 0.11, 0.01), (0.42, 0.008, 0.002), 3 * along)

    def gills(along: float, angle: float) -> tuple[Vector, Vector]:
        rim, ridge = cap_at(1.6, angle), 0.5 + 0.5 * math.cos(32 * angle)
        sag = 0.1 * radius * math.sin(math.pi * along) * (1 + 0.5 * ridge)
        return Vector((rim.x * along, rim.y * along, rim.z - sag)), _mix((0.6, 0.4, 0.2), (0.95, 0.85, 0.65), ridge)

    def stem(along: float, angle: float) -> tuple[Vector, Vector]:
        skirt = 0.12 * max(0, 1 - (along - 0.62) / 0.14) ** 2 if along > 0.62 else 0
        reach = radius * (0.17 + 0.15 * math.exp(-14 * (along - 0.1) ** 2) + skirt * (1 + 0.2 * math.sin(9 * angle)))
        point = Vector((reach * math.cos(angle), reach * math.sin(angle), along * (height - 0.5 * radius + 0.1) - 0.1))
        return point, _mix((0.5, 0.36, 0.18), (0.92, 0.85, 0.7), 0.2 + 2 * along + noise.noise(25 * point))

    parts = [_lathe("Cap", cap, 24, 64, roughness=0.3), _lathe("Gills", gills, 8, 128), _lathe("Stem", stem, 48, 54)]
    warts = round(20 + 55 * radius)
    for index in range(warts):
        place = cap_at(math.acos(1 - 0.9 * (index + 0.5) / warts), 2.4 * index + random.normal(0, 0.1))
        size = math.sqrt(radius) * random.uniform(0.03, 0.062)
        parts.append(_lump("Wart", place, Vector((size, size, 0.7 * size)), (0.95, 0.88, 0.72), rings=6))
    for part in parts:
        part.matrix_world = Matrix.LocRotScale(_ground(x, y), Euler((*lean, 0)), None)
    return parts


def _stone(x: float, y: float, size: float) -> bpy.types.Object:
    return _lump("Stone", _ground(x, y), size * Vector((1.2, 1, 0.9)), (0.30, 0.31, 0.33), rings=20)


def _lump(name: str, centre: Vector, size: Vector, colour: Colour, rings: int) -> bpy.types.Object:
    def shape(along: float, angle: float) -> tuple[Vector, Vector]:
        ring = math.sin(math.pi * along)
        unit = Vector((ring * math.cos(angle), ring * math.sin(angle), -math.cos(math.pi * along)))
        point = centre + unit * size * (1 + 0.3 * noise.noise(1.3 * unit + 20 * centre))
        return point, Vector(colour) * (1 + 0.3 * noise.noise(25 * point))

    return _lathe(name, shape, rings, 2 * rings)


def _grass(random: np.random.Generator) -> bpy.types.Object:
    blades = []
    for _ in range(70):
        angle, radius = random.uniform(0, math.tau), MOUND_RADIUS * math.sqrt(random.uniform(0.05, 0.9))
        root, height = _ground(radius * math.cos(angle), radius * math.sin(angle)), random.uniform(0.1, 0.26)
        for _ in range(9):
            tip = root + height * Vector((*random.normal(0, 0.35, 2), random.uniform(0.7, 1.1)))
            side = 0.016 * Vector((*random.normal(0, 1, 2), 0)).normalized()
            blades.append((root, tip, side, _mix((0.1, 0.3, 0.02), (0.45, 0.55, 0.05), random.random())))
    return _leaves("Grass", blades)


def _fern(random: np.random.Generator, x: float, y: float, length: float) -> bpy.types.Object:
    leaves = []
    for frond in range(7):
        angle, rise = math.atan2(y, x) + 0.7 * (frond - 3), random.uniform(1.3, 2.0)
        out, across = Vector((math.cos(angle), math.sin(angle), 0)), Vector((-math.sin(angle), math.cos(angle), 0))
        steps = np.linspace(0, 1, 17).tolist()
        spine = [_ground(x, y) + length * (0.6 * t**1.5 * out + Vector((0, 0, rise * t - 1.05 * t * t))) for t in steps]
        for t, point, after in zip(steps, spine, spine[1:], strict=False):
            colour, ahead = _mix((0.02, 0.16, 0.03), (0.2, 0.5, 0.06), t), (after - point).normalized()
            leaves.append((point - (after - point) / 2, after + (after - point) / 2, 0.01 * across, colour))
            reach = 0.2 * length * math.sin(math.pi * (0.15 + 0.85 * t) ** 1.3) * (t > 0.15)
            leaves += [
                (point, point + reach * (way * across + 0.3 * ahead), 0.13 * reach * ahead, colour) for way in (-1, 1)
            ]
    return _leaves("Fern", leaves)


def _leaves(name: str, leaves: list[tuple[Vector, Vector, Vector, Vector]]) -> bpy.types.Object:
    """Diamonds, each given by its root, tip, half width and colour."""
    corners = [
        (point, colour)
        for root, tip, side, colour in leaves
        for point in (root, root.lerp(tip, 0.4) + side, tip, root.lerp(tip, 0.4) - side)
    ]
    return _object(name, corners, np.arange(len(corners)).reshape(-1, 4).tolist(), roughness=0.6)


def _lathe(
    name: str, shape: Callable[[float, float], tuple[Vector, Vector]], rings: int, segments: int, roughness: float = 0.8
) -> bpy.types.Object:
    """A surface around an axis. `shape` gives a point and its colour, from 0 to 1 along the profile and at an angle."""
    corners = [shape(ring / rings, math.tau * step / segments) for ring in range(rings + 1) for step in range(segments)]
    grid = np.arange(len(corners)).reshape(-1, segments)
    beside = np.roll(grid, -1, axis=1)
    faces = np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1).reshape(-1, 4)
    return _object(name, corners, faces.tolist(), roughness)


def _object(
    name: str, corners: list[tuple[Vector, Vector]], faces: list[list[int]], roughness: float
) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([point for point, _ in corners], [], faces, shade_flat=False)
    colours = mesh.color_attributes.new("Colour", "FLOAT_COLOR", "POINT")
    colours.data.foreach_set("color", [value for _, colour in corners for value in (*colour, 1)])
    mesh.materials.append(_material(roughness))
    object = bpy.data.objects.new(name, mesh)
    bpy.context.collection.objects.link(object)
    return object


def _material(roughness: float) -> bpy.types.Material:
    name = f"Painted {roughness}"
    if name not in bpy.data.materials:
        tree = bpy.data.materials.new(name).node_tree
        paint, surface = tree.nodes.new("ShaderNodeVertexColor"), tree.nodes["Principled BSDF"]
        paint.layer_name = "Colour"
        tree.links.new(paint.outputs["Color"], surface.inputs["Base Color"])
        surface.inputs["Roughness"].default_value = roughness
        surface.inputs["Specular IOR Level"].default_value = 0.7 * (1 - roughness)
    return bpy.data.materials[name]


def _mix(start: Colour, end: Colour, amount: float) -> Vector:
    return Vector(start).lerp(end, min(1, max(0, amount)))


def _light(scene: bpy.types.Scene) -> None:
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.62, 0.70, 0.85, 1)
    bpy.ops.object.light_add(type="SUN", rotation=(1.0, 0, -0.6))
    sun = bpy.context.object.data
    sun.energy, sun.color, sun.angle = 3.6, (1, 0.88, 0.7), 0.15
    scene.view_settings.view_transform = "Khronos PBR Neutral"
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.max_bounces = 8, 3
    scene.cycles.denoising_quality, scene.cycles.denoising_prefilter = "FAST", "NONE"
