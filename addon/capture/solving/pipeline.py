"""A solve from end to end: pictures in, a COLMAP folder out."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from ...errors import InputError
from ...files import move
from ..video import extract_frames
from .client import Solver
from .features import describe, find_features
from .gathering import gather
from .progress import Report
from .source import Source
from .workspace import is_free, partial_folder, publish, solved_notes

LEAST_PHOTOS, MOST_PHOTOS = 3, 10_000
LEAST_AGREEMENT = 0.6
WALK = "Walk around the subject in small steps, so that each picture shares two thirds or more with the last"
FAULTS = {
    "detail": "the pictures show too little detail to be matched. They need to be sharp and well lit, of a subject "
    "with texture, and not all masked out",
    "overlap": f"the pictures do not overlap enough to be placed. {WALK}",
    "parallax": f"all pictures were taken from one spot, as for a panorama, which shows no depth. {WALK}, instead of "
    "turning on the spot",
}
DOUBT = (
    "The solved poses explain only {:.0%} of the matches, so some may be wrong. A subject that moved, a zoom that "
    "changed or a fisheye lens can cause this"
)


def solve(source: Source, folder: Path, report: Report) -> list[str]:
    """Makes `folder`, unless it holds these pictures' poses already. Returns what the user should know of them."""
    if len(source.photos) > MOST_PHOTOS:
        raise InputError(f"{source.path}: holds {len(source.photos):,} photos; at most {MOST_PHOTOS:,} can be solved")
    if is_free(folder):
        with partial_folder(folder) as partial:
            notes = _solve_into(partial / "result", source, partial / "scratch", report)
            publish(partial / "result", folder, source, notes)
    if (kept := solved_notes(folder, source)) is None:
        raise InputError(f"{folder}: holds something other than these pictures' poses. Move it, or name a new folder")
    return kept


def _solve_into(result: Path, source: Source, scratch: Path, report: Report) -> list[str]:
    images = result / "images"
    for folder in images, result / "sparse", scratch:
        folder.mkdir(parents=True)
    if source.photos:
        gathered = gather(source, result, report)
        # The user's own files, so that a message names the one that is damaged.
        photos, masks = list(source.photos), list(source.masks)
    else:
        gathered = photos = extract_frames(source.path, images, lambda *steps: report("Choosing frames", *steps))
        masks = [None] * len(photos)
    if len(photos) < LEAST_PHOTOS:
        raise InputError(
            f"{source.path}: has no camera poses, and solving them takes at least {LEAST_PHOTOS} different pictures, "
            f"not {len(photos)}. {WALK}"
        )

    subjects = describe(photos, [photo.relative_to(images).as_posix() for photo in gathered])
    find_features(photos, masks, subjects, scratch, report)
    with closing(Solver(scratch)) as solver:
        answer = solver.ask("solve", [asdict(subject) for subject in subjects], report)
    if "fault" in answer:
        raise InputError(f"{source.path}: {FAULTS[answer['fault']]}")
    move(scratch / "model", result / "sparse" / "0")
    return [DOUBT.format(answer["agreement"])] if answer["agreement"] < LEAST_AGREEMENT else []
