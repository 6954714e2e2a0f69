"""The PLY container: plyfile parses and writes the header, and NumPy moves the rows in bulk.

plyfile's own reader allocates what a text header claims, and takes text and faces one value at a time.
"""

import io
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from plyfile import PlyData, PlyElement, PlyListProperty, PlyParseError, PlyProperty

from ..errors import InputError
from ..splats import Doubles, Splats
from .axes import AXES

type Table = NDArray[np.void]

LONGEST_HEADER = 1 << 18
ANTIALIASED = ("SplatRenderMode: mip", "antialiased 1", "postshot.anti_aliasing=1")  # we write the first
NUMBER = r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"


@dataclass(frozen=True)
class PlyFile:
    tables: dict[str, Table]  # the elements before the first with lists; binary ones are mapped from the file
    comments: list[str]
    has_faces: bool

    @property
    def vertices(self) -> Table:
        return self.tables["vertex"]

    @property
    def antialiased(self) -> bool:
        return any(self._match(re.escape(comment)) for comment in ANTIALIASED)

    @property
    def offset(self) -> Doubles:
        """What the comment `offset X Y Z` says to add to positions."""
        offset = self._vector("offset")
        return np.zeros(3) if offset is None else offset

    @property
    def up(self) -> Doubles | None:
        """The unit vector from our comment `up X Y Z`, or from Brush's or nerfstudio's `Vertical axis:`."""
        for up in self._vector("up"), self._vector("vertical axis:"):
            if up is not None and 0 < (length := math.hypot(*up)) < math.inf:
                return up / length
        return AXES["z"] if self._match("vertical axis: z") else None  # their "y" is the usual -Y

    def _vector(self, name: str) -> Doubles | None:
        match = self._match(name + 3 * rf"\s+{NUMBER}")
        return vector if match and np.isfinite(vector := np.array(match.groups(), np.float64)).all() else None

    def _match(self, pattern: str) -> re.Match[str] | None:
        return next(filter(None, (re.fullmatch(pattern, text, re.IGNORECASE) for text in self.comments)), None)


def comments_on(splats: Splats) -> list[str]:
    """What a header says about the splats besides their rows."""
    comments = [ANTIALIASED[0]] if splats.antialiased else []
    if splats.origin.any():
        comments.append("offset {} {} {}".format(*splats.origin.tolist()))
    if splats.up is not None:
        comments.append("up {} {} {}".format(*splats.up.tolist()))
    return comments


def read_tables(path: Path) -> PlyFile:
    try:
        with path.open("rb") as stream:
            header = _read_header(stream, path)
            tables = {}
            for element in header:
                if any(isinstance(column, PlyListProperty) for column in element.properties):
                    break
                tables[element.name] = _read_rows(stream, header, element, path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (PlyParseError, ValueError) as error:
        raise InputError(f"{path}: is a damaged PLY file: {str(error).partition(';')[0]}") from error
    if "vertex" not in tables:
        raise InputError(f"{path}: has no table of vertices, so it holds neither splats nor points")
    comments = header.comments + [comment for element in header for comment in element.comments]
    return PlyFile(tables, [comment.strip() for comment in comments], "face" in header and header["face"].count > 0)


def _read_header(stream: BinaryIO, path: Path) -> Any:
    start = stream.read(LONGEST_HEADER)
    text = start.decode("ascii", "ignore")
    if not re.match(r"\s*ply\s", text):
        raise InputError(f"{path}: is not a PLY file" if start else f"{path}: is empty")
    end = re.search(rb"(?m)^[ \t]*end_header[ \t]*(\r?\n|\Z)", start)
    if not end:
        raise InputError(f"{path}: is cut short or damaged: its header does not end")
    stream.seek(end.end())
    lines = start[: end.end()].decode("ascii", "ignore").splitlines()
    return PlyData._parse_header(io.StringIO("".join(f"{line.strip()}\n" for line in lines if line.strip())))


def _read_rows(stream: BinaryIO, header: Any, element: Any, path: Path) -> Table:
    row, start = element.dtype(header.byte_order), stream.tell()
    if not (element.count and element.properties):
        return np.empty(0, row)
    cut_short = InputError(f"{path}: is cut short: its header claims {element.count:,} rows of {element.name}")
    shortest_row = 2 * len(element.properties) - 1 if header.text else row.itemsize
    if not 0 <= element.count * shortest_row <= path.stat().st_size - start:
        raise cut_short
    if not header.text:
        mapped = np.memmap(stream, row, "r", start, element.count)
        stream.seek(start + mapped.nbytes)
        return np.asarray(mapped)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # NumPy remarks on blank lines
        rows: Table = np.loadtxt(stream, row, max_rows=element.count, ndmin=1)
    if len(rows) < element.count:
        raise cut_short
    return rows


def column_names(table: Table) -> tuple[str, ...]:
    return table.dtype.names or ()


def columns(table: Table, names: Sequence[str], dtype: type[np.number[Any]] = np.float32) -> NDArray[Any]:
    """Named columns as one (rows, names) array, which may be a read-only view."""
    fields = table.dtype.fields
    assert fields
    kinds, offsets = zip(*(fields[name] for name in names), strict=True)
    step = kinds[0].itemsize
    if len(set(kinds)) > 1 or offsets != tuple(range(offsets[0], offsets[0] + step * len(names), step)):
        return np.array([table[name] for name in names], dtype).T
    return as_strided(table[names[0]], (len(table), len(names)), (table.strides[0], step)).astype(dtype, copy=False)


def vertex_header(row: np.dtype[np.void], count: int, comments: Sequence[str] = ()) -> bytes:
    """The header of a little-endian file that goes on with `count` such rows."""
    element = PlyElement("vertex", [PlyProperty(name, row[name].str[1:]) for name in row.names or ()], count)
    return f"{PlyData([element], byte_order='<', comments=list(comments)).header}\n".encode("ascii")
