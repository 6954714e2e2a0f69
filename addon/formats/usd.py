"""OpenUSD's ParticleField3DGaussianSplat, through pxr."""

import importlib.util
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import replacing
from ..settings import HIGHEST_SH_DEGREE
from ..splats import Doubles, Splats
from .axes import AXES
from .values import Note, assembled, check_copies, check_count, decoded

FIELD = "ParticleField3DGaussianSplat"
DEGREE, HARMONICS = "radiance:sphericalHarmonicsDegree", "radiance:sphericalHarmonicsCoefficients"
ANTIALIASED = "splatsmith:antialiased"  # in the prim's custom data
SUFFIXES = {b"PK": (".usdz",), b"PX": (".usdc", ".usd")}  # by a file's first bytes; any other is text


def read_usd(path: Path, note: Note = lambda _: None) -> Splats:
    """Every visible field of the stage at its first frame, where its prim is, in metres."""
    _find_pxr(path)
    from pxr import Tf, Usd, UsdGeom  # type: ignore[import-not-found, unused-ignore]

    with path.open("rb") as stream:
        suffixes = SUFFIXES.get(stream.read(2), (".usda", ".usd"))
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, np.errstate(all="ignore"):
            # pxr goes by the name alone.
            source = path if path.suffix in suffixes else shutil.copyfile(path, Path(folder, "stage" + suffixes[0]))
            stage = Usd.Stage.Open(str(source))
            time = (
                Usd.TimeCode(stage.GetStartTimeCode())
                if stage.HasAuthoredTimeCodeRange()
                else Usd.TimeCode.EarliestTime()
            )
            metres = np.diag([*3 * [UsdGeom.GetStageMetersPerUnit(stage)], 1])
            parts, total = [], 0
            for prim, matrices in _placed_fields(stage.GetPseudoRoot(), metres[None], time, path):
                parts.append((_splats(prim, time, path, note), list(matrices)))
                check_count(path, total := total + len(parts[-1][0]) * len(matrices))
            up = AXES["z" if UsdGeom.GetStageUpAxis(stage) == "Z" else "y"]
    except (Tf.ErrorException, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: is damaged or not a USD file: {_cause(error)}") from error
    if not total:
        raise InputError(f"{path}: holds no Gaussian splats: it has no visible {FIELD}")
    return replace(assembled(path, parts, note), up=up)


def _placed_fields(prim: Any, parents: Doubles, time: Any, path: Path) -> Iterator[tuple[Any, Doubles]]:
    """The fields at and below a prim, with the maps (n, 4, 4) of their copies, given those of its parent."""
    from pxr import Usd, UsdGeom

    if (shown := UsdGeom.Imageable(prim)) and (
        shown.GetVisibilityAttr().Get(time) == "invisible" or shown.GetPurposeAttr().Get() in ("guide", "proxy")
    ):
        return
    matrices = parents
    if movable := UsdGeom.Xformable(prim):
        if movable.GetResetXformStack():
            parents = np.diag([*3 * [UsdGeom.GetStageMetersPerUnit(prim.GetStage())], 1])[None]
        matrices = parents @ np.array(movable.GetLocalTransformation(time)).T
    if prim.GetTypeName() == FIELD:
        yield prim, matrices
    if instancer := UsdGeom.PointInstancer(prim):
        places = instancer.ComputeInstanceTransformsAtTime(
            time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask
        )
        copies = np.array(places).reshape(-1, 4, 4).swapaxes(1, 2)
        kinds = np.array(instancer.GetProtoIndicesAttr().Get(time) or [])[: len(copies)]
        is_shown = np.array(instancer.ComputeMaskAtTime(time) or True)
        for kind, target in enumerate(instancer.GetPrototypesRel().GetTargets()):
            prototype, chosen = prim.GetStage().GetPrimAtPath(target), copies[(kinds == kind) & is_shown]
            below = Usd.PrimRange(prototype, Usd.TraverseInstanceProxies()) if prototype else ()
            if any(each.GetTypeName() in (FIELD, "PointInstancer") for each in below):
                check_copies(path, len(matrices) * len(chosen))
                yield from _placed_fields(prototype, (matrices[:, None] @ chosen).reshape(-1, 4, 4), time, path)
    else:
        for child in prim.GetFilteredChildren(Usd.TraverseInstanceProxies()):
            yield from _placed_fields(child, matrices, time, path)


def _splats(prim: Any, time: Any, path: Path, note: Note) -> Splats:
    def stored(name: str) -> NDArray[Any]:
        """The array in full precision, or else its twin in half."""
        arrays = (attribute.Get(time) for each in (name, f"{name}h") if (attribute := prim.GetAttribute(each)))
        return np.asarray(next(filter(None, arrays), np.empty((0, 3))))

    positions = stored("positions").reshape(-1, 3)
    count, degree = len(positions), prim.GetAttribute(DEGREE).Get()
    if not 0 <= degree <= HIGHEST_SH_DEGREE:
        raise InputError(f"{path}: {prim.GetPath()} has SH degree {degree}, and the limit is {HIGHEST_SH_DEGREE}")

    def rows(name: str, default: list[float], each: int = 1) -> NDArray[Any]:
        """By the schema, an array that is too long is cut, and one that is too short is ignored."""
        if len(values := stored(name)) >= count * each:
            return values[: count * each].reshape(count, each * len(default))
        if len(values):
            note(f"{path.name}: ignored {name} of {prim.GetPath()}, which is too short for its {count:,} splats")
        return np.broadcast_to(default, (count, len(default)))

    scales, xyzw, opacities = rows("scales", [1, 1, 1]), rows("orientations", [0, 0, 0, 1]), rows("opacities", [1])
    harmonics = rows(HARMONICS, [0, 0, 0], (degree + 1) ** 2)

    def decode(block: slice, splats: Splats) -> None:
        splats.positions[:], splats.scales[:], splats.opacities[:] = (
            positions[block],
            scales[block],
            opacities[block, 0],
        )
        splats.rotations[:] = xyzw[block].T[[3, 0, 1, 2]].T
        splats.harmonics[:] = harmonics[block].reshape(len(splats), -1, 3)

    splats = decoded(path, count, degree if harmonics.shape[1] > 3 else 0, decode, note)
    return replace(splats, antialiased=bool(prim.GetCustomDataByKey(ANTIALIASED)))


def write_usd(path: Path, splats: Splats) -> None:
    _find_pxr(path)
    from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdUtils, Vt

    stage = Usd.Stage.CreateInMemory("splats.usdc")
    UsdGeom.SetStageUpAxis(stage, "Z" if splats.up is not None and np.allclose(splats.up, AXES["z"]) else "Y")
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    prim = stage.DefinePrim("/Splats", FIELD)
    stage.SetDefaultPrim(prim)
    if splats.origin.any():
        UsdGeom.Xformable(prim).AddTranslateOp().Set(Gf.Vec3d(*splats.origin))
    if splats.antialiased:
        prim.SetCustomDataByKey(ANTIALIASED, True)
    reach = 3 * splats.scales.max()
    arrays = {
        "extent": (Vt.Vec3fArray, splats.bounds + np.array([[-reach], [reach]])),
        "positions": (Vt.Vec3fArray, splats.positions),
        "scales": (Vt.Vec3fArray, splats.scales),
        "orientations": (Vt.QuatfArray, np.roll(splats.rotations, -1, axis=1)),
        "opacities": (Vt.FloatArray, splats.opacities),
        HARMONICS: (Vt.Vec3fArray, splats.harmonics.reshape(-1, 3)),
    }
    for name, (kind, values) in arrays.items():
        prim.GetAttribute(name).Set(kind.FromNumpy(np.ascontiguousarray(values, np.float32)))
    prim.GetAttribute(DEGREE).Set(splats.sh_degree)
    prim.GetAttribute(HARMONICS).SetMetadata("elementSize", splats.harmonics.shape[1])
    prim.GetAttribute(HARMONICS).SetMetadata("interpolation", "vertex")

    # pxr writes only to a path, which it picks the encoding by.
    with replacing(path) as stream, tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        layer = Path(folder, "splats.usda" if path.suffix.lower() == ".usda" else "splats.usdc")
        written = layer.with_suffix(".usdz") if path.suffix.lower() == ".usdz" else layer
        try:
            is_done = stage.GetRootLayer().Export(str(layer))
            is_done = is_done and (
                written == layer or UsdUtils.CreateNewUsdzPackage(Sdf.AssetPath(str(layer)), str(written))
            )
        except Tf.ErrorException as error:
            raise InputError(f"{path}: cannot be written: {_cause(error)}") from error
        if not is_done:
            raise InputError(f"{path}: cannot be written")
        with written.open("rb") as source:
            shutil.copyfileobj(source, stream)


def _cause(error: Exception) -> str:
    try:
        return " ".join(str(getattr(error.args[0], "commentary", error)).split())[:200]
    except UnicodeDecodeError:  # pxr quotes the line that it could not parse
        return "its text is not UTF-8"


def _find_pxr(path: Path) -> None:
    """Blender and usd-core put pxr on the path. The bpy package keeps it to itself, and need not be loaded for it."""
    if not importlib.util.find_spec("pxr"):
        for entry in sys.path:
            if bundled := next(Path(entry).glob("bpy/*/python/lib/**/site-packages/pxr"), None):
                sys.path.append(str(bundled.parent))
                break
        else:
            raise InputError(
                f"{path}: USD needs OpenUSD's Python modules. Use blender -c splatsmith convert, with the runtime "
                "installed, or pip install usd-core"
            )
    from pxr import Usd

    if not Usd.SchemaRegistry().FindConcretePrimDefinition(FIELD):
        raise InputError(f"{path}: splats need OpenUSD 26.03 or later: pip install --upgrade usd-core")
