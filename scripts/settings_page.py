"""Writes docs/settings.md from addon/settings.py. Run it with .venv's Python."""

from pathlib import Path

from splatsmith.addon.settings import Setting, Settings

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"
INTRODUCTION = """\
# Settings

<!-- Written by scripts/settings_page.py from addon/settings.py. -->

Blender's panels show each setting under its label, and scripts use its name. On the command line, a training
or turntable setting is a flag: `max_splats` is `--max-splats`.
"""


def page() -> str:
    sections = [INTRODUCTION]
    for group in Settings.__subclasses__():
        title = "".join(f" {c}" if c.isupper() else c for c in group.__name__.removesuffix("Settings")).strip()
        rows = "".join(_row(name, setting) for name, setting in group.declared())
        sections.append(f"## {title}\n\n| Name | Label | Default | Values | Meaning |\n|---|---|---|---|---|\n{rows}")
    return "\n".join(sections)


def _row(name: str, setting: Setting) -> str:
    default, values = f"`{setting.default}`", ""
    if setting.choices:
        values = "<br>".join(f"`{value}`: {meaning}" for value, meaning in setting.choices.items())
    elif setting.limits:
        values = f"{setting.limits[0]:,} to {setting.limits[1]:,}"
    elif isinstance(setting.default, bool):
        default, values = "on" if setting.default else "off", "on, off"
    return f"| `{name}` | {setting.label} | {default} | {values} | {setting.help} |\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
