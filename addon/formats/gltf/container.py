"""The glTF container: its JSON, its buffers and the arrays in them."""

import base64
import json
import struct
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...splats import Bytes

type Json = dict[str, Any]

MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
HEADER = struct.Struct("<4sII")  # magic, version, length
CHUNK = struct.Struct("<I4s")  # length, type
COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}

SPLATTING = "KHR_gaussian_splatting"
ROTATION, SCALE, OPACITY = (f"{SPLATTING}:{name}" for name in ("ROTATION", "SCALE", "OPACITY"))
HIGHEST_DEGREE = 3


def harmonic_names(degree: int) -> list[str]:
    bands = range(degree + 1)
    return [f"{SPLATTING}:SH_DEGREE_{band}_COEF_{index}" for band in bands for index in range(2 * band + 1)]


class Asset:
    """A glTF or GLB file. JSON of the wrong shape raises Python's own errors, which the reader reports."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._buffers: dict[int, Bytes] = {}
        data = _mapped(path)
        chunks = self._chunks(data) if data[:4].tobytes() == MAGIC else {JSON_CHUNK: data}
        self.json: Json = json.loads(chunks[JSON_CHUNK].tobytes())
        self._binary = chunks.get(BINARY_CHUNK, data[:0])
        if not (version := self.json["asset"]["version"]).startswith("2."):
            raise InputError(f"{path}: has the unknown glTF version {version}")

    def item(self, kind: str, index: int) -> Json:
        if not 0 <= index < len(self.json.get(kind, ())):
            raise InputError(f"{self.path}: is a damaged glTF file: its {kind} have no number {index}")
        item: Json = self.json[kind][index]
        return item

    def view(self, index: int) -> Bytes:
        view = self.item("bufferViews", index)
        if packings := [name for name in view.get("extensions", ()) if "compression" in name]:
            raise InputError(f"{self.path}: needs {packings[0]}, which is not supported")
        buffer, start, length = self._buffer(view["buffer"]), view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + length <= len(buffer):
            raise InputError(f"{self.path}: is cut short: buffer view {index} lies outside its buffer")
        return buffer[start : start + length]

    def accessor(self, index: int) -> tuple[NDArray[Any], int]:
        """The stored rows, not copied, and what to divide them by."""
        accessor = self.item("accessors", index)
        if "sparse" in accessor or "bufferView" not in accessor:
            raise InputError(f"{self.path}: accessor {index} is sparse, or compressed in a way that is not supported")
        component, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
        data, row = self.view(accessor["bufferView"]), width * component.itemsize
        stride = self.item("bufferViews", accessor["bufferView"]).get("byteStride") or row
        count, start = accessor["count"], accessor.get("byteOffset", 0)
        if not (count > 0 and start >= 0 and stride >= row and start + (count - 1) * stride + row <= len(data)):
            raise InputError(f"{self.path}: is cut short: accessor {index} claims {count:,} rows")
        rows: NDArray[Any] = np.ndarray((count, width), component, data, start, (stride, component.itemsize))
        return rows, int(np.iinfo(component).max) if accessor.get("normalized") and component.kind != "f" else 1

    def _chunks(self, data: Bytes) -> dict[bytes, Bytes]:
        _, version, length = HEADER.unpack_from(data.data)
        if version != 2:
            raise InputError(f"{self.path}: has the unknown GLB version {version}")
        if length > len(data):
            raise InputError(f"{self.path}: is cut short: its header claims {length:,} bytes")
        chunks, start = {}, HEADER.size
        for _ in JSON_CHUNK, BINARY_CHUNK:
            if start < length:
                size, kind = CHUNK.unpack_from(data.data, start)
                start += CHUNK.size + size
                chunks[kind] = data[start - size : start]
        return chunks

    def _buffer(self, index: int) -> Bytes:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is None:
                self._buffers[index] = self._binary
            elif uri.startswith("data:"):
                self._buffers[index] = np.frombuffer(base64.b64decode(uri.partition(",")[2]), np.uint8)
            else:
                self._buffers[index] = _mapped(self._beside(uri))
        return self._buffers[index]

    def _beside(self, uri: str) -> Path:
        """The name is judged before the disk is asked, since on Windows even that can reach another machine."""
        name, folder = PureWindowsPath(unquote(uri)), self.path.parent.resolve()
        is_plain = not (urlsplit(uri).scheme or name.anchor or ".." in name.parts)
        if not (is_plain and (path := folder.joinpath(*name.parts).resolve()).is_relative_to(folder)):
            raise InputError(f"{self.path}: its buffer {uri[:200]!r} is not in the file's own folder")
        if not path.is_file():
            raise InputError(f"{self.path}: its buffer {uri[:200]!r} is missing")
        return path


def _mapped(path: Path) -> Bytes:
    if not path.stat().st_size:
        raise InputError(f"{path}: is empty")
    return np.asarray(np.memmap(path, np.uint8, "r"))
