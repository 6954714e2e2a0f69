"""Jobs, orders and events as lines of JSON."""

import json
import re
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, Literal, get_args, get_type_hints

from .events import Event
from .jobs import JOB_NAMES, Job

# The worker's first line. Whatever precedes it was printed while the interpreter started.
GREETING = "splatsmith events follow\n"


@dataclass(frozen=True)
class Order:
    """What a client asks of the job it submitted last."""

    action: Literal["pause", "resume", "stop"]


def _kind_name(kind: type) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", kind.__name__).lower()


_KINDS = {_kind_name(kind): kind for kind in (*get_args(Event.__value__), *JOB_NAMES, Order)}


def encode(message: Event | Job | Order) -> str:
    """One line of ASCII, without its end."""
    return json.dumps({"kind": _kind_name(type(message)), **asdict(message)})


def encode_strictly(event: Event) -> str:
    """The same for other programs, with null for the infinities and NaN that JSON lacks."""
    return json.dumps(json.loads(encode(event), parse_constant=lambda _: None))


def decode(line: str) -> Any:
    values = json.loads(line)
    return _build(_KINDS[values.pop("kind")], values)


def _build(kind: Any, values: Any) -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return values
    kinds = get_type_hints(kind)
    return kind(**{name: _build(kinds[name], value) for name, value in values.items()})
