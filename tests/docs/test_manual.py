"""Follows the manual's links, and looks up the flags that it names."""

import re
import shlex
from pathlib import Path

import click
import pytest

from fieldlock.cli.main import COMMANDS, fieldlock
from tests.docs.pages import DOCS, PAGES, text_of


def test_every_flag_that_the_manual_uses_exists():
    context, checked = click.Context(fieldlock), 0
    for page in PAGES:
        text = text_of(page).replace("\\\n", " ")
        for name, rest in re.findall(rf"\bfieldlock ({'|'.join(COMMANDS)})\b([^\n`|>&;#)]*)", text):
            command = fieldlock.get_command(context, name)
            commands = [command, *getattr(command, "commands", {}).values()]
            known = {
                flag for each in commands for option in each.params for flag in (*option.opts, *option.secondary_opts)
            }
            for word in shlex.split(re.sub(r"[\"']|<\(.*", "", rest)):
                if re.match(r"--?[a-z]", word):
                    assert word.partition("=")[0] in known | {"--help"}, f"{page}: fieldlock {name}{rest}"
                    checked += 1
    assert checked


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = Path("README.md").read_text()
    assert [page for page in DOCS if f"({page.as_posix()})" not in readme] == []
