"""What commands say when they have no progress bar."""

import json
import sys
from typing import Any

from .options import Parser


def note(message: str) -> None:
    print(message, file=sys.stderr)


def add_json_flag(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object")


def print_facts(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        print(f"{name.replace('_', ' ')}: {round(value, 4) if isinstance(value, float) else value}")
