"""`plan -o markdown` and `plan -o github`."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from fieldlock.model.errors import Location
from fieldlock.model.targets import Gap
from fieldlock.report.github import plan_as_annotations
from fieldlock.report.markdown import plan_as_markdown
from tests.cli.plan_runner import plan
from tests.plan.samples import FLUX_FORCE, claim, config_map, deployment, marked, reviewed, target

GITHUB_LIMIT = 65_536
MARKUP = "EVIL @team ` `` ``` \n```\n~~~\n</details><img src=x> [a](b) | **c** #1 \\"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def outside_code(markdown):
    """All that a Markdown reader would not show as code."""
    blocks = MarkdownIt().parse(markdown)
    tokens = (token for block in blocks for token in block.children or [block])
    return " ".join(token.content for token in tokens if token.type not in ("fence", "code_inline"))


def test_markdown_leads_with_what_blocks():
    text = plan([claim(), deployment()], [deployment(image="app:2")], "-o", "markdown", "--diff").stdout

    wanted = ["### fieldlock: blocked", "`PersistentVolumeClaim shop/data` will be deleted", "allow:", "1 -> 2"]
    assert sorted(wanted, key=text.index) == wanted
    assert "### fieldlock: passed" in plan([claim()], [claim()], "-o", "markdown").stdout


def test_users_text_stays_inside_code():
    old = [marked(claim(), name=MARKUP), deployment(), config_map(a="1\n2")]
    new = [deployment(app=MARKUP), config_map(a=MARKUP)]
    gap = Gap(category="release", subject=MARKUP, reason=MARKUP, target=MARKUP, location=Location(MARKUP))

    text = plan_as_markdown(reviewed(target(old, new, name=MARKUP), gaps=[gap], diff=True))

    assert text.count("EVIL") > 8
    assert not any(piece in outside_code(text) for piece in ("EVIL", "@team", "<img", "`"))
    assert outside_code(text).count("</details>") == 1


@pytest.mark.parametrize(
    ("name", "count"), [("data", 2000), ("\U0001f512" * 400, 100), ("`" * 100_000, 3)], ids=["many", "wide", "long"]
)
def test_markdown_keeps_within_the_size_of_a_comment(name, count):
    old = [marked(make(), name=f"{name}{number}") for number in range(count) for make in (claim, config_map)]

    text = plan_as_markdown(reviewed(target(old, None)))

    assert len(text.encode()) < GITHUB_LIMIT
    assert f"Blocked by {count} objects" in text
    assert "more left out for size" in outside_code(text)


def test_the_markdown_file_goes_with_any_output():
    done = plan([claim()], [], "-o", "github", "--markdown-file", "plan.md")
    assert done.stdout.startswith("::error file=old.yaml,line=1,")
    assert Path("plan.md").read_text() == plan([claim()], [], "-o", "markdown").stdout


def test_an_annotation_is_on_the_line_that_changed_and_is_an_error_only_if_it_blocks():
    blocked = plan([deployment()], [deployment(app="shop")], "-o", "github", "--applier", "flux").stdout
    asked = plan([deployment()], [marked(deployment(app="shop"), FLUX_FORCE)], "-o", "github", "--applier", "flux")

    assert blocked.startswith("::error file=new.yaml,line=9,title=Deployment shop/web must be replaced::")
    assert "%0AOutcome: the sync stalls" in blocked.splitlines()[0]
    assert (asked.exit_code, asked.stdout[:8]) == (0, "::notice")


def test_an_annotations_path_is_from_the_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    assert plan([claim()], [], "-o", "github").stdout.startswith(f"::error file={tmp_path.name}/old.yaml,")


@pytest.mark.parametrize(("strict", "level"), [(False, "warning"), (True, "error")])
def test_an_annotation_escapes_its_properties_and_message(strict, level):
    gap = Gap(category="release", subject="a,line=9::b", reason="100%0A\nsure", location=Location("x,y.yaml", 3))

    text = plan_as_annotations(reviewed(gaps=[gap], strict=strict))

    assert text.splitlines()[0] == (
        f"::{level} file=x%2Cy.yaml,line=3,title=a%2Cline=9%3A%3Ab was NOT checked::100%250A%0Asure"
    )
