"""The manual's pages, taken apart."""

import re
import textwrap

from splatsmith.addon.launch import PACKAGE_FOLDER

PAGES = [PACKAGE_FOLDER / "README.md", *sorted(PACKAGE_FOLDER.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|(?<=\n\n)((?: {4}[^\n]*\n)+)", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text("utf-8")


def blocks(page):
    """(language, code) pairs. An indented block is for a shell."""
    found = BLOCK.findall(text(page))
    return [(language, fenced) if fenced else ("sh", textwrap.dedent(plain)) for language, fenced, plain in found]


def prose(page):
    return BLOCK.sub("", text(page))


def spans(markdown):
    return re.findall(r"`([^`]+)`", markdown)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def rows(heading):
    """The cells of each row of the tables whose first column has this heading."""
    table = rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)"
    bodies = [body for page in PAGES for body in re.findall(table, prose(page), re.MULTILINE)]
    return [line.split("|")[1:-1] for body in bodies for line in body.splitlines()]
