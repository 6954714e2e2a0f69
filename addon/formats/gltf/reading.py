"""Reading the splats of a glTF scene as one set."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...settings import HIGHEST_SH_DEGREE
from ...splats import SH_CONSTANT, Doubles, Splats
from ...splats.blocks import copy_rows
from ...splats.colour import srgb_from_linear
from ...splats.subsets import subset
from ...splats.transform import rotation_matrices
from ..values import Note, assembled, check_count, decoded
from .container import OPACITY, ROTATION, SCALE, SPLATTING, Asset, Json, harmonic_names

SPZ = f"{SPLATTING}_compression_spz_2"
EARLY_SPZ = "KHR_spz_gaussian_splats_compression"
COLOUR_SPAN = 0.02  # over which the slope of sRGB's curve is taken


def read_gltf(path: Path, note: Note = lambda _: None) -> Splats:
    """Every splat primitive of the default scene, where its node puts it."""
    try:
        asset = Asset(path)
        places: dict[int, list[Doubles]] = {}
        for mesh, matrix in _placed_meshes(asset):
            places.setdefault(mesh, []).append(matrix)
        shown = [
            (primitive, matrices)
            for mesh, matrices in places.items()
            for primitive in asset.item("meshes", mesh)["primitives"]
            if _is_splats(primitive)
        ]
        if not shown:
            raise InputError(f"{path}: holds {'meshes or points' if places else 'nothing'}, not Gaussian splats")
        check_count(path, sum(_count(asset, primitive) * len(matrices) for primitive, matrices in shown))
        remarks: list[str] = []
        parts = [(_splats(asset, primitive, remarks.append), matrices) for primitive, matrices in shown]
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError, struct.error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: is damaged or not a glTF file: {cause}") from error
    for remark in dict.fromkeys(remarks):
        note(remark)
    return assembled(path, parts, note)


def _placed_meshes(asset: Asset) -> Iterator[tuple[int, Doubles]]:
    nodes = asset.json.get("nodes", [])
    if asset.json.get("scenes"):
        roots = asset.item("scenes", asset.json.get("scene", 0)).get("nodes", [])
    elif nodes:
        roots = sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})
    else:
        roots = []
        yield from ((mesh, np.eye(4)) for mesh in range(len(asset.json.get("meshes", ()))))
    pending, seen = [(root, np.eye(4)) for root in reversed(roots)], set()
    while pending:
        index, parent = pending.pop()
        if index in seen:
            raise InputError(f"{asset.path}: is a damaged glTF file: node {index} is in the scene more than once")
        seen.add(index)
        node = asset.item("nodes", index)
        with np.errstate(all="ignore"):
            matrix = parent @ _matrix(node)
        if "mesh" in node:
            if "EXT_mesh_gpu_instancing" in node.get("extensions", ()) and _has_splats(asset, node["mesh"]):
                raise InputError(f"{asset.path}: needs EXT_mesh_gpu_instancing, which is not supported")
            yield node["mesh"], matrix
        pending += [(child, matrix) for child in reversed(node.get("children", ()))]


def _has_splats(asset: Asset, mesh: int) -> bool:
    return any(map(_is_splats, asset.item("meshes", mesh)["primitives"]))


def _is_splats(primitive: Json) -> bool:
    return not {SPLATTING, EARLY_SPZ}.isdisjoint(primitive.get("extensions", ()))


def _matrix(node: Json) -> Doubles:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrices(np.array([[w, x, y, z]], np.float64))[0] * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _count(asset: Asset, primitive: Json) -> int:
    return int(asset.item("accessors", primitive.get("indices", primitive["attributes"]["POSITION"]))["count"])


def _splats(asset: Asset, primitive: Json, note: Note) -> Splats:
    extension = primitive["extensions"].get(SPLATTING, {})
    if (kernel := extension.get("kernel", "ellipse")) != "ellipse":
        raise InputError(f"{asset.path}: its splats have the unknown kernel {kernel!r}")
    if packed := extension.get("extensions", {}).get(SPZ) or primitive["extensions"].get(EARLY_SPZ):
        from ..spz import unpack_spz

        splats, _ = unpack_spz(asset.view(packed["bufferView"]).tobytes(), asset.path, note)
        if len(splats) > (claimed := _count(asset, primitive)) and "indices" not in primitive:
            raise InputError(
                f"{asset.path}: is a damaged glTF file: it holds more than the {claimed:,} splats it claims"
            )
    else:
        splats = _from_attributes(asset, primitive["attributes"], note)
    if "indices" in primitive:
        splats = subset(splats, asset.accessor(primitive["indices"])[0][:, 0])
    if extension.get("colorSpace", "").startswith("lin_"):
        note(
            f"{asset.path.name}: its linear colours were converted to sRGB, in which splats blend a little differently"
        )
        _encode_as_srgb(splats)
    extras = primitive.get("extras")
    is_marked = isinstance(extras, dict) and bool(extras.get("antialiased"))
    return replace(splats, antialiased=splats.antialiased or is_marked)


def _from_attributes(asset: Asset, attributes: Json, note: Note) -> Splats:
    # Drafts of the extension wrote _SCALE for KHR_gaussian_splatting:SCALE, and had colour and opacity in COLOR_0.
    named = {f"{SPLATTING}:{name[1:]}" if name[:1] == "_" else name: index for name, index in attributes.items()}
    degree = max(d for d in range(HIGHEST_SH_DEGREE + 1) if set(harmonic_names(d)[1:]) <= named.keys())
    constant, *rest = harmonic_names(degree)
    widths = {"POSITION": 3, ROTATION: 4, SCALE: 3} | dict.fromkeys(rest, 3)
    widths |= {constant: 3, OPACITY: 1} if constant in named and OPACITY in named else {"COLOR_0": 4}
    if missing := [name for name in widths if name not in named]:
        raise InputError(f"{asset.path}: lacks splat attributes: {', '.join(missing)}")
    stored = {name: asset.accessor(named[name]) for name in widths}
    count = len(stored["POSITION"][0])
    if misfits := [name for name, width in widths.items() if stored[name][0].shape != (count, width)]:
        raise InputError(f"{asset.path}: is a damaged glTF file: {misfits[0]} does not fit its {count:,} splats")
    # Scales were logarithms until shortly before the extension was final. No true scale is negative.
    are_logarithms = np.mean(stored[SCALE][0][:: count // 1000 + 1] < 0) > 0.25

    def decode(block: slice, splats: Splats) -> None:
        def values(name: str) -> NDArray[Any]:
            rows, unit = stored[name]
            return rows[block] if unit == 1 else np.maximum(rows[block] / np.float32(unit), -1)

        splats.positions[:] = values("POSITION")
        splats.scales[:] = np.exp(values(SCALE), dtype=np.float32) if are_logarithms else values(SCALE)
        splats.rotations[:] = values(ROTATION).T[[3, 0, 1, 2]].T
        if "COLOR_0" in stored:
            colours = values("COLOR_0")
            splats.harmonics[:, 0], splats.opacities[:] = (colours[:, :3] - 0.5) / SH_CONSTANT, colours[:, 3]
        else:
            splats.harmonics[:, 0], splats.opacities[:] = values(constant), values(OPACITY)[:, 0]
        for term, name in enumerate(rest, start=1):
            copy_rows(splats.harmonics[:, term], values(name))

    return decoded(asset.path, count, degree, decode, note)


def _encode_as_srgb(splats: Splats) -> None:
    """In place. The other bands are scaled by the curve's slope at the splat's mean colour."""
    linear = (0.5 + SH_CONSTANT * splats.harmonics[:, :1]).clip(0, 1e4)
    colours = srgb_from_linear(linear)
    with np.errstate(over="ignore"):
        splats.harmonics[:, 1:] *= (srgb_from_linear(linear + COLOUR_SPAN) - colours) / COLOUR_SPAN
    splats.harmonics[:, :1] = (colours - 0.5) / SH_CONSTANT
