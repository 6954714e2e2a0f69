"""Where an exported capture's files go, and whether anything is in their way."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from ..errors import InputError

type Format = Literal["COLMAP", "COLMAP_TEXT", "TRANSFORMS"]

SUFFIXES = (".bin", ".txt")
MODEL_STEMS = ("images", "cameras", "points3D", "rigs", "frames")


@dataclass(frozen=True)
class ExportPlace:
    format: Format
    project: Path  # holds images, masks and the model
    model: Path  # a COLMAP model's folder, or a JSON file

    @classmethod
    def at(cls, chosen: Path, format: Format) -> Self:
        """As for importing, a project's folder, its model's folder and a file of its model all mean the same."""
        is_json = chosen.suffix.lower() == ".json"
        if format == "TRANSFORMS" and is_json:
            return cls(format, chosen.parent, chosen)
        project = chosen.parent if is_json or chosen.is_file() else chosen
        if project.name.isdigit() and project.parent.name == "sparse":
            project = project.parent
        if project.name == "sparse":
            project = project.parent
        return cls(format, project, project / ("transforms.json" if format == "TRANSFORMS" else "sparse/0"))

    @property
    def points(self) -> Path:
        """A JSON file's seed points."""
        return self.model.with_name(f"{self.model.stem}_points.ply")

    def replaced(self) -> list[Path]:
        """The files of the model that is already there."""
        if self.format == "TRANSFORMS":
            files = [self.model, self.points]
        else:
            files = [self.model / f"{stem}{suffix}" for stem in MODEL_STEMS for suffix in SUFFIXES]
        return [file for file in files if file.exists()]

    def check(self, overwrite: bool) -> None:
        if self.format != "TRANSFORMS":
            # Readers would take such a model for the export.
            patterns = (f"{folder}images{suffix}" for folder in ("", "sparse/", "sparse/*/") for suffix in SUFFIXES)
            models = {images.parent for pattern in patterns for images in self.project.glob(pattern)}
            if others := models - {self.model}:
                raise InputError(f"{min(others)}: holds another model. Export to a new folder")
        if self.replaced() and not overwrite:
            raise InputError(f"{self.model}: already holds a capture. Export to a new folder, or turn on Overwrite")
