"""Every setting, declared once. Flags, Blender properties and the reference page derive from these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from .errors import InputError

MOST_SPLATS = 30_000_000
HIGHEST_SH_DEGREE = 4  # of splats that are read, shown and written
AXIS_CHOICES = {sign + axis: f"{sign or '+'}{axis.upper()}" for axis in "xyz" for sign in ("", "-")}


class Setting(NamedTuple):
    """How a value is named, explained and bounded. Its type is that of its default."""

    default: bool | int | float | str
    label: str
    help: str
    limits: tuple[float, float] | None = None
    choices: Mapping[str, str] | None = None  # value -> help
    advanced: bool = True

    def as_field(self) -> Any:
        return field(default=self.default, metadata={"setting": self})

    def check(self, name: str, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError(f"{name} must be from {self.limits[0]:,} to {self.limits[1]:,}, not {value:,}")


class Settings:
    """A group of settings, checked when it is made. Each is a dataclass."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @classmethod
    def declared(cls) -> Iterator[tuple[str, Setting]]:
        return ((member.name, member.metadata["setting"]) for member in fields(cls))

    def __post_init__(self) -> None:
        for name, setting in self.declared():
            setting.check(name, getattr(self, name))


DEVICE = Setting(
    "auto",
    "Device",
    "Where the kernels run",
    choices={
        "auto": "An NVIDIA card if one works, otherwise the CPU",
        "cuda": "An NVIDIA card",
        "cpu": "All cores of the CPU",
    },
)


@dataclass(frozen=True)
class TrainSettings(Settings):
    """Of Train Splat, Refine and `splatsmith train`."""

    preset: str = Setting(
        "standard",
        "Quality",
        "The training recipe",
        choices={
            "draft": "A quick look",
            "standard": "Good quality, soon",
            "best": "The highest quality",
            "paper": "The method of the 3D Gaussian Splatting paper, unchanged",
        },
        advanced=False,
    ).as_field()
    steps: int = Setting(
        0,
        "Steps",
        "Rescale the preset's schedule to this many steps; the paper preset simply stops there. 0 keeps the preset's",
        limits=(0, 1_000_000),
    ).as_field()
    max_splats: int = Setting(
        0, "Max Splats", "Stop adding splats at this count. 0 allows as many as fit in memory", limits=(0, MOST_SPLATS)
    ).as_field()
    max_size: int = Setting(
        1600, "Max Photo Size", "Reduce photos whose longer side has more pixels than this", limits=(16, 8192)
    ).as_field()
    sh_degree: int = Setting(
        3, "SH Degree", "How finely colour may change with the viewing direction", limits=(0, 3)
    ).as_field()
    antialiased: bool = Setting(
        False, "Anti-Aliasing", "Mip-Splatting's filter: better from far away and close up, in viewers that support it"
    ).as_field()
    holdout: bool = Setting(
        False, "Hold Out Photos", "Keep every eighth photo out of training, and score the result on those"
    ).as_field()
    device: str = DEVICE.as_field()
    seed: int = Setting(0, "Seed", "Seed of the random choices", limits=(0, 2**31 - 1)).as_field()
    checkpoint_seconds: int = Setting(
        120, "Save Every", "Seconds of training between checkpoints", limits=(1, 86_400)
    ).as_field()


@dataclass(frozen=True)
class SceneCaptureSettings(Settings):
    """Of Capture Scene."""

    photos: int = Setting(100, "Photos", "How many cameras to put around the objects", limits=(4, 5000)).as_field()
    size: int = Setting(800, "Photo Size", "Pixels along a side of each square photo", limits=(16, 8192)).as_field()
    lowest_angle: float = Setting(
        0.0, "Lowest Angle", "Degrees from the horizon to the lowest camera. -90 sees the underside", limits=(-90, 60)
    ).as_field()
    surroundings: bool = Setting(
        False, "Surroundings", "Show the other objects and the world. Otherwise they only light the selected objects"
    ).as_field()


@dataclass(frozen=True)
class RenderSettings(Settings):
    """Of a scene's renders."""

    method: str = Setting(
        "gpu",
        "Draw With",
        "What draws the splats of a render",
        choices={
            "gpu": "The viewport's renderer",
            "kernels": "The tile kernels of training. They need the runtime, and no GPU",
        },
    ).as_field()
    device: str = DEVICE.as_field()
    samples: int = Setting(
        32, "Samples", "How many pictures are averaged for depth of field and motion blur", limits=(1, 4096)
    ).as_field()
    reflections: bool = Setting(
        True, "Reflections", "Let Cycles reflect and refract splats, and be lit by them. Needs Blender 5.3"
    ).as_field()


@dataclass(frozen=True)
class TurntableSettings(Settings):
    """Of `splatsmith render`."""

    width: int = Setting(1280, "Width", "Pixels across", limits=(2, 8192)).as_field()
    height: int = Setting(720, "Height", "Pixels down", limits=(2, 8192)).as_field()
    frames: int = Setting(180, "Frames", "Frames in a video's one turn", limits=(1, 100_000)).as_field()
    fps: int = Setting(30, "Frame Rate", "Frames in a second of video", limits=(1, 240)).as_field()
    azimuth: float = Setting(0.0, "Azimuth", "Degrees to go around the subject first", limits=(-360, 360)).as_field()
    elevation: float = Setting(0.0, "Elevation", "Degrees to raise the camera by", limits=(-180, 180)).as_field()
    distance: float = Setting(1.0, "Distance", "Multiplies the camera's distance", limits=(0.01, 100)).as_field()
    fov: float = Setting(
        0.0, "Field of View", "Degrees from top to bottom. 0 is as the capture's photos, or else 45", limits=(0, 150)
    ).as_field()
    up: str = Setting(
        "auto",
        "Up",
        "The axis that points up in the file. Write --up=-z for a negative one",
        choices={"auto": "As the capture's photos were held, or else as the file or its format says", **AXIS_CHOICES},
    ).as_field()
    background: str = Setting("black", "Background", "A colour's name or #rrggbb, or transparent for a PNG").as_field()
    device: str = DEVICE.as_field()


@dataclass(frozen=True)
class ConvertSettings(Settings):
    """Of `splatsmith convert`."""

    up: str = Setting(
        "auto",
        "Up",
        "The axis that points up in the input. Write --up=-z for a negative one",
        choices={"auto": "As the file or its format says", **AXIS_CHOICES},
    ).as_field()
    output_up: str = Setting(
        "auto",
        "Output Up",
        "The axis that is to point up in the output",
        choices={
            "auto": "The format's usual one; but PLY, compressed PLY and SOG keep each other's coordinates",
            "keep": "Leave the coordinates as they are",
            **AXIS_CHOICES,
        },
    ).as_field()
    reduce: int = Setting(
        0, "Reduce To", "Keep at most this many splats, those that show most. 0 keeps all", limits=(0, MOST_SPLATS)
    ).as_field()
    sh_degree: int = Setting(
        HIGHEST_SH_DEGREE,
        "SH Degree",
        "Drop the bands of view-dependent colour above this one",
        limits=(0, HIGHEST_SH_DEGREE),
    ).as_field()
