"""What a running job tells its client."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Stage:
    """The job has turned to something new, such as "Reading photos"."""

    name: str


@dataclass(frozen=True)
class Progress:
    """How far the current stage is."""

    done: int
    total: int
    seconds_left: float | None = None


@dataclass(frozen=True)
class Figures:
    """The state of training. The loss and PSNR are means over recent training photos."""

    step: int
    splats: int
    loss: float
    psnr: float


@dataclass(frozen=True)
class Snapshot:
    """A complete file holding the splats so far."""

    path: str
    step: int


@dataclass(frozen=True)
class Note:
    """Something the user should know, which does not end the job."""

    message: str


@dataclass(frozen=True)
class Paused:
    paused: bool


@dataclass(frozen=True)
class Failure:
    """The job's last event, if it failed."""

    message: str
    bad_input: bool


@dataclass(frozen=True)
class Done:
    """The job's last event, if it finished or was stopped."""

    result: dict[str, Any] = field(default_factory=dict)


type Event = Stage | Progress | Figures | Snapshot | Note | Paused | Failure | Done
