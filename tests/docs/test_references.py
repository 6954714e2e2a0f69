"""What the manual names exists, and what exists is in the manual."""

import re

import bpy
import pytest

from splatsmith.addon.settings import Settings
from splatsmith.addon.worker.cli import COMMANDS, main
from splatsmith.addon.worker.commands.options import flag
from splatsmith.scripts.benchmarks import driver
from splatsmith.scripts.benchmarks.catalogue import PARTS
from splatsmith.tests.docs import manual

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
BLENDERS_FLAGS = {"--addons", "--online-mode", "--python-exit-code"}
SETTINGS = {name for group in Settings.__subclasses__() for name, _ in group.declared()}  # their page is generated
FOR_THE_INTERFACE = {"accept", "directory", "files", "filter_glob", "suffix", "check_existing"}
EVERYTHING = "\n".join(map(manual.text, manual.PAGES))
SPANS = [span for page in manual.PAGES for span in manual.spans(manual.prose(page))]


def first_column(heading):
    return {name for cells in manual.rows(heading) for name in manual.spans(cells[0])}


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", manual.prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.is_file(), link
        assert not anchor or anchor in manual.anchors(target), link


def test_the_readme_leads_to_every_page():
    readme, *pages = manual.PAGES
    assert [page.name for page in pages if f"(docs/{page.name}" not in manual.text(readme)] == []


def test_the_commands_are_the_listed_ones():
    assert first_column("Command") == set(COMMANDS)
    assert set(re.findall(r"(?:^|-c )splatsmith (\w[\w-]*)", "\n".join(SPANS), re.MULTILINE)) <= set(COMMANDS)


def test_the_benchmarks_parts_are_the_listed_ones():
    assert first_column("Part") >= set(PARTS)
    assert {name for name in first_column("Part") if re.fullmatch(r"[a-z-]+", name)} <= set(PARTS)


def test_flags_are_mentioned_and_mentioned_flags_exist(capsys):
    for command in COMMANDS:
        main([command, "--help"])
    flags = set(FLAG.findall(capsys.readouterr().out))
    assert flags - set(FLAG.findall(EVERYTHING)) - set(map(flag, SETTINGS)) == set()
    others = BLENDERS_FLAGS | set(FLAG.findall(driver.make_parser("").format_help()))
    assert set(FLAG.findall(" ".join(SPANS))) - flags - others == set()


def test_the_operators_and_their_properties_are_the_listed_ones(addon):
    operators = {name: getattr(bpy.ops.splatsmith, name) for name in dir(bpy.ops.splatsmith)}
    public = {name for name, operator in operators.items() if "INTERNAL" not in operator.bl_options}
    assert first_column("Operator") == public
    for names, listing, _ in manual.rows("Operator"):
        listed = set(re.findall(r"`([a-z_]+)[=`]", listing)) - public  # "those of `train`"
        for name in manual.spans(names):
            properties = set(operators[name].get_rna_type().properties.keys()) - {"rna_type"}
            assert listed <= properties, name
            assert properties - listed - SETTINGS - FOR_THE_INTERFACE == set(), name


def test_the_custom_properties_that_are_named_are_in_the_source():
    source = "".join(manual.text(file) for file in manual.PACKAGE_FOLDER.glob("addon/blender/**/*.py"))
    assert set(re.findall(r"\bsplatsmith_\w+", EVERYTHING)) - set(re.findall(r"\bsplatsmith_\w+", source)) == set()
