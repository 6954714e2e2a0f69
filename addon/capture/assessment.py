"""What a capture holds and what in it will hurt, told before a long run."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..threads import CORES
from .capture import Capture
from .memory import training_bytes
from .overlap import Layout
from .photo_files import commonest_size, decode, read_header
from .photos import photo_camera
from .reading import some_names
from .sharpness import blur, judged_size

MOST_CHECKED = 400
MOST_JPEG_PIXELS = 1_200_000_000  # decoded to look for blur: a hundred phone photos
OTHER_FORMATS_COST = 10  # only JPEG decodes at a reduced size
MOST_DECODERS = 4
BLUR_PEERS = 8
BLURRED = 1.6  # times the blur of the photos that show much the same
LEAST_BLUR = 2.5  # pixels; less does no harm, however crisp the others are
LEAST_OVERLAP = 0.5
FEWEST_PHOTOS = 20
MOST_UNPLACED = 0.1  # a few strays are usual
USUAL_MEMORY_GB = 8


@dataclass(frozen=True)
class Assessment:
    facts: dict[str, Any]  # plain values
    warnings: list[str]  # what will hurt, and what to do


def assess(capture: Capture, max_size: int = 1600) -> Assessment:
    """`max_size` is the longest side that training will reduce photos to. A bounded sample of them is decoded."""
    views, layout = capture.views, Layout(capture)
    photos, overlaps = dict.fromkeys(view.photo for view in views), layout.overlaps()
    blurs, faults = _measure_blur(capture)
    cameras = [photo_camera(view, max_size) for view in views]
    least, held = (
        round(size / 1e9, 1) for size in training_bytes([camera.width * camera.height for camera in cameras])
    )
    facts = {
        "photos": len(photos),
        "commonest_size": commonest_size(photos),  # a view's own size is that after undistorting
        "seed_points": len(capture.seed_positions),
        "unplaced": list(capture.unplaced),
        "checked_for_blur": len(blurs),
        "blurred": [views[index].name for index in _blurred(blurs, layout)],
        "little_overlap": [views[index].name for index in np.flatnonzero(overlaps < LEAST_OVERLAP)],
        "memory_gb": held,
        "least_memory_gb": least,
    }
    return Assessment(facts, _warnings(facts, faults))


def _warnings(facts: dict[str, Any], faults: Sequence[str]) -> list[str]:
    warnings = []
    if faults:
        others = f" ({len(faults):,} such photos)" if len(faults) > 1 else ""
        warnings.append(f"{faults[0]}{others}. This will stop training; copy the photo again, or delete it.")
    if len(unplaced := facts["unplaced"]) > MOST_UNPLACED * (facts["photos"] + len(unplaced)):
        warnings.append(
            f"Not placed: {some_names(unplaced)}. What only these photos show will be missing. "
            "Add photos that link them to the rest."
        )
    if facts["blurred"]:
        sample = f" Only {facts['checked_for_blur']:,} were checked." * (facts["checked_for_blur"] < facts["photos"])
        warnings.append(f"Blurred: {some_names(facts['blurred'])}. Such photos soften the splat; delete them.{sample}")
    if facts["photos"] < FEWEST_PHOTOS:
        warnings.append(f"Only {facts['photos']} photos: the splat will look right only from there. Take 50 or more.")
    if facts["little_overlap"]:
        warnings.append(
            f"Too little overlap: {some_names(facts['little_overlap'])}. "
            "Expect holes and floaters there. Add photos in between."
        )
    if facts["least_memory_gb"] > USUAL_MEMORY_GB:
        warnings.append(
            f"Training needs about {facts['least_memory_gb']:.0f} GB, on the graphics card if it uses one. "
            "With less, the splat gets less detail. Lower Max Photo Size."
        )
    return warnings


def _measure_blur(capture: Capture) -> tuple[dict[int, float], list[str]]:
    """The blur of evenly spread photos, by the number of a view of each; and why some could not be read."""
    first_views = {view.photo: index for index, view in reversed(list(enumerate(capture.views)))}
    cost = sum(
        view.camera.width * view.camera.height * (1 if _is_jpeg(view.photo) else OTHER_FORMATS_COST)
        for view in capture.views
    )
    stride = math.ceil(max(len(first_views) / MOST_CHECKED, cost / MOST_JPEG_PIXELS))
    blurs, faults = {}, []
    with ThreadPoolExecutor(min(MOST_DECODERS, CORES)) as pool:
        chosen = sorted(first_views.values())[::stride]
        for index, future in [(index, pool.submit(_blur_of, capture.views[index].photo)) for index in chosen]:
            try:
                blurs[index] = future.result()
            except InputError as error:
                faults.append(str(error))
    return blurs, faults


def _is_jpeg(photo: Path) -> bool:
    return photo.suffix.lower() in (".jpg", ".jpeg")


def _blur_of(photo: Path) -> float:
    return blur(np.asarray(decode(photo, judged_size(read_header(photo)[0]), upright=False).convert("L")))


def _blurred(blurs: dict[int, float], layout: Layout) -> list[int]:
    checked = np.array(list(blurs), np.intp)

    def usual_near(view: int) -> float:
        return float(np.median([blurs[int(peer)] for peer in layout.nearest(view, checked, BLUR_PEERS)] or math.inf))

    return [view for view, width in blurs.items() if width > LEAST_BLUR and width > BLURRED * usual_near(view)]
