"""Arguments that several commands share, and flags made from the declared settings."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from ...errors import InputError
from ...settings import Setting, Settings


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def path(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_settings(parser: Parser, group: type[Settings], only: Collection[str] = ()) -> None:
    for name, setting in group.declared():
        if name in only or not only:
            parser.add_argument(flag(name), default=setting.default, **_flag_options(setting))


def read_settings[Group: Settings](arguments: argparse.Namespace, group: type[Group]) -> Group:
    given = vars(arguments)
    return group(**{name: given[name] for name, _ in group.declared() if name in given})


def _flag_options(setting: Setting) -> dict[str, Any]:
    help_text = setting.help.replace("%", "%%")
    if isinstance(setting.default, bool):
        return {"action": argparse.BooleanOptionalAction if setting.default else "store_true", "help": help_text}
    word = None if isinstance(setting.default, str) else "N"  # None is the flag's own name
    values = {"choices": list(setting.choices)} if setting.choices else {"metavar": word}
    return {"type": type(setting.default), "help": f"{help_text} (default: %(default)s)", **values}
