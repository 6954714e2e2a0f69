"""The splat file formats. The menus, drag and drop and the command line all go by this table.

Blender reads it as it starts, so it does without NumPy.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..settings import HIGHEST_SH_DEGREE

SOG_INDEX = "meta.json"  # of a SOG that is a folder
SIGNATURE_BYTES = 256


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # the usual one first
    reader: str  # a function of this package, whose module is imported only when it is needed
    writer: str
    signature: bytes | None  # a pattern for a file's first bytes
    up_axis: str = "-y"  # by its convention
    states_up: bool = False  # whether a file can name any other direction
    holds_origin: bool = True
    sh_degree: int = HIGHEST_SH_DEGREE


PLY_START = rb"(\xef\xbb\xbf)?\s*ply\s"
ZIP_START = rb"PK\x03\x04.{26}[^\0]*?"  # up to somewhere in the first member's name
SOG_START = ZIP_START + rb"(meta\.json|(means_[lu]|quats|scales|sh0|shN_\w+)\.webp)"
USD_START = rb"#usda|PXR-USDC|" + ZIP_START + rb"\.usd"

FORMATS = (
    Format("PLY", (".ply",), "ply.read_ply", "ply.write_ply", PLY_START, states_up=True),
    Format(
        "Compressed PLY",
        (".compressed.ply",),
        "ply.read_ply",
        "ply_compressed.write_compressed_ply",
        PLY_START,
        states_up=True,
        sh_degree=3,
    ),
    SOG := Format("SOG", (".sog",), "sog.read_sog", "sog.write_sog", SOG_START, states_up=True),
    Format("SPZ", (".spz",), "spz.read_spz", "spz.write_spz", rb"NGSP|\x1f\x8b\x08[\0-\x1f]", "y", holds_origin=False),
    Format("Splat", (".splat",), "splat.read_splat", "splat.write_splat", None, holds_origin=False, sh_degree=0),
    Format("glTF", (".glb", ".gltf"), "gltf.read_gltf", "gltf.write_gltf", rb"glTF.\0\0\0", "y", sh_degree=3),
    Format("USD", (".usdc", ".usd", ".usda", ".usdz"), "usd.read_usd", "usd.write_usd", USD_START, "y"),
)
SUFFIXES = [suffix for format in FORMATS for suffix in format.suffixes]


def format_named(path: Path) -> Format:
    """The format that a file of this name is written in."""
    if format := _named(path):
        return format
    raise InputError(f"{path}: the name must end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}")


def without_suffix(name: str) -> str:
    """Only a splat format's suffix is taken off, all of it."""
    return name[: len(name) - max((len(suffix) for suffix in SUFFIXES if name.lower().endswith(suffix)), default=0)]


def format_of(path: Path) -> Format | None:
    """An existing file's format: by its signature, and by its name where that does not tell."""
    if path.is_dir() or path.name.lower() == SOG_INDEX:
        index = path / SOG_INDEX if path.is_dir() else path
        return SOG if index.is_file() and (index == path or any(path.glob("means*.webp"))) else None
    with path.open("rb") as stream:
        start = stream.read(SIGNATURE_BYTES)
    signed = [each for each in FORMATS if each.signature and re.match(each.signature, start, re.DOTALL)]
    named = _named(path)
    return named if named in signed or not signed else signed[0]


def is_splat_file(path: Path) -> bool:
    """Not a capture, a photo or a video. A file that cannot be read goes by its name."""
    try:
        return format_of(path) is not None
    except OSError:
        return _named(path) is not None


def _named(path: Path) -> Format | None:
    """The later of two that fit, whose suffix is the longer."""
    return next((format for format in reversed(FORMATS) if path.name.lower().endswith(format.suffixes)), None)
