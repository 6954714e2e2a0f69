"""Writing splats as one glTF primitive, in a GLB or in a .gltf that holds its own buffer."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...files import replacing
from ...splats import SH_CONSTANT, Splats
from ...splats.blocks import blocks, for_each_block
from ...splats.colour import linear_from_srgb
from ...splats.harmonics import by_term
from ..values import nearest_bytes
from . import container
from .container import CHUNK, HEADER, OPACITY, ROTATION, SCALE, SPLATTING, Json, harmonic_names

POINTS, VERTEX_BUFFER = 0, 34962
LONGEST_GLB = 2**32 - 1
BASE64_PIECE = 3 << 20


def write_gltf(path: Path, splats: Splats) -> None:
    arrays = _attributes(splats)
    document = _document(splats, arrays)
    size = document["buffers"][0]["byteLength"]
    with replacing(path) as stream:
        if path.suffix.lower() == ".gltf":
            document["buffers"][0]["uri"] = prefix = "data:application/octet-stream;base64,"
            before, _, after = json.dumps(document).encode().partition(prefix.encode())
            data = np.concatenate([array.reshape(-1).view(np.uint8) for array in arrays.values()])
            stream.write(before + prefix.encode())
            stream.writelines(base64.b64encode(data[piece].data) for piece in blocks(size, BASE64_PIECE))
            stream.write(after)
            return
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        if (length := HEADER.size + 2 * CHUNK.size + len(text) + size) > LONGEST_GLB:
            raise InputError(f"{path}: a GLB holds at most 4 GiB. Reduce the splats or their SH degree")
        stream.write(HEADER.pack(container.MAGIC, 2, length) + CHUNK.pack(len(text), container.JSON_CHUNK) + text)
        stream.write(CHUNK.pack(size, container.BINARY_CHUNK))
        stream.writelines(array.data for array in arrays.values())


def _attributes(splats: Splats) -> dict[str, NDArray[Any]]:
    """Rows of whole words, so that every array is aligned. COLOR_0 is for viewers that draw only points."""
    count, names = len(splats), harmonic_names(min(splats.sh_degree, container.HIGHEST_DEGREE))
    harmonics = by_term(splats.harmonics[:, : len(names)])
    rotations, colours = np.empty((count, 4), "<f4"), np.empty((count, 4), np.uint8)
    linear_levels = nearest_bytes(255 * linear_from_srgb(np.linspace(0, 1, 256, dtype=np.float32)))

    def encode(block: slice) -> None:
        for part in range(4):
            rotations[block, part - 1] = splats.rotations[block, part]
        colours[block, :3] = linear_levels.take(nearest_bytes(127.5 + 255 * SH_CONSTANT * harmonics[0, block]))
        colours[block, 3] = nearest_bytes(255 * splats.opacities[block])

    for_each_block(count, encode)
    arrays = {"POSITION": splats.positions, SCALE: splats.scales, OPACITY: splats.opacities[:, None]}
    floats = {name: np.ascontiguousarray(array, "<f4") for name, array in arrays.items()}
    return floats | {ROTATION: rotations, "COLOR_0": colours} | dict(zip(names, harmonics, strict=True))


def _document(splats: Splats, arrays: dict[str, NDArray[Any]]) -> Json:
    codes = {np.dtype(component): code for code, component in container.COMPONENTS.items()}
    kinds = {width: kind for kind, width in container.WIDTHS.items()}
    views, accessors, size = list[Json](), list[Json](), 0
    for index, array in enumerate(arrays.values()):
        views.append({"buffer": 0, "byteOffset": size, "byteLength": array.nbytes, "target": VERTEX_BUFFER})
        accessors.append(
            {
                "bufferView": index,
                "componentType": codes[array.dtype],
                "count": len(array),
                "type": kinds[array.shape[1]],
            }
            | ({"normalized": True} if array.dtype.kind == "u" else {})
        )
        size += array.nbytes
    accessors[0]["min"], accessors[0]["max"] = splats.bounds.tolist()
    primitive = {
        "mode": POINTS,
        "attributes": {name: index for index, name in enumerate(arrays)},
        "extensions": {SPLATTING: {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}},
        **({"extras": {"antialiased": True}} if splats.antialiased else {}),
    }
    return {
        "asset": {"version": "2.0", "generator": "Splatsmith"},
        "extensionsUsed": [SPLATTING],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, **({"translation": splats.origin.tolist()} if splats.origin.any() else {})}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": size}],
    }
