"""The pages of the manual, and the examples on them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
DOCS = sorted(page.relative_to(ROOT) for page in (ROOT / "docs").rglob("*.md"))
PAGES = [Path("README.md"), Path("CONTRIBUTING.md"), *DOCS]


class Block(NamedTuple):
    language: str
    text: str

    @property
    def file(self):
        """The file that the reader is to save the block as, if its first line is a comment with only that name."""
        named = re.match(r"# ([\w./-]*\.\w+)\n", self.text)
        return named and named[1]

    @property
    def commands(self):
        """Each `$ command` of a console block, with the output that is shown for it."""
        found = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self.text)
        return found if self.language == "console" else []


def text_of(page):
    return (ROOT / page).read_text()


def blocks(page, *languages):
    fenced = [Block(*found) for found in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", text_of(page))]
    return [block for block in fenced if block.language in languages or not languages]


def pages_with(*languages):
    return [page for page in PAGES if blocks(page, *languages)]
