"""The values files of chart-testing, `ci/*-values.yaml`, and the changed templates that none of them renders."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from msgspec.structs import replace

from fieldlock.documents.read import read_documents
from fieldlock.gitops.builds import Build, BuildOutput, BuildPair
from fieldlock.gitops.generators.specs import fingerprint
from fieldlock.gitops.render.helm.chart import LocalChart
from fieldlock.inputs.tools import UnavailableError
from fieldlock.model.errors import InputError
from fieldlock.model.targets import Gap
from fieldlock.model.values import leaves_in

_TEST_VALUES: Final = re.compile(r"ci/[^/]*-values\.yaml")
_TEMPLATE: Final = re.compile(r"(?:charts/[^/]+/)*templates/.*(?<!NOTES\.txt)")
_COMMENT: Final = re.compile(r"(?s:\{\{-?\s*/\*.*?\*/\s*-?\}\})|(?m:^\s*#[^{\n]*$)")
_BLOCK_WORD: Final = re.compile(r"\{\{-?\s*(if|with|range|define|block|else|end)\b")
_KEY: Final = re.compile(r"(?:- )?([A-Za-z][\w./-]*):(?: |$)")
_DEFINITION: Final = re.compile(r'\{\{-?\s*define\s+("[^"]+")')
_TEST_HOOK: Final = re.compile(r"helm\.sh/hook\W+test")
_ADVICE: Final = "add a ci/NAME-values.yaml that turns it on, or give --values"


class ChartSide(NamedTuple):
    """One side of a chart's folder."""

    chart: LocalChart
    build: Build
    with_values: Callable[[str, bytes], Build]
    """Takes a values file's name and content."""


def planned_with_tests(old: ChartSide | None, new: ChartSide) -> list[BuildPair]:
    """Both sides get the same values, since a user's values do not change along with the chart's tests."""
    before, after = (_test_values(each.chart) if each else {} for each in (old, new))
    pairs: list[BuildPair] = []
    for name, content in before.items():
        assert old is not None
        build = new.with_values(name, content)
        pairs.append((old.with_values(name, content), build if after.get(name) == content else _excused(build)))
    for name, content in after.items():
        if content != before.get(name):
            name = f"new {name}" if name in before else name
            is_upgrade = old and _reads_all(old.chart, content)
            pairs.append(
                (old.with_values(name, content) if old and is_upgrade else None, new.with_values(name, content))
            )
    if old is None:
        return [(None, new.build), *pairs]
    unshown = _UnrenderedTemplates(old.chart, new.chart).gaps
    return [(old.build, replace(new.build, unshown=unshown)), *pairs]


def _test_values(chart: LocalChart) -> dict[str, bytes]:
    return {name: content for name, content in sorted(chart.contents.items()) if _TEST_VALUES.fullmatch(name)}


def _reads_all(chart: LocalChart, values: bytes) -> bool:
    """Whether a release of this chart could have had these values. Deeper keys are often the user's own."""
    try:
        keys = {key for each in read_documents(values, "") for path, _ in leaves_in(each.value) for key in path[:2]}
    except InputError:
        return False
    own = b"\n".join(content for name, content in chart.contents.items() if not name.startswith("ci/"))
    return all(key.encode() in own for key in keys if isinstance(key, str))


def _excused(build: Build) -> Build:
    """Values that the change itself gives up need not work any more."""

    def run(attempt: int) -> BuildOutput:
        try:
            return build.run(attempt)
        except InputError as error:
            raise UnavailableError(f"the chart no longer builds with these values: {error.cause}") from None

    return replace(build, run=run, run_with_crds=None, after=None)


class _UnrenderedTemplates:
    def __init__(self, old: LocalChart, new: LocalChart) -> None:
        self._charts = old, new

    def gaps(self, old: Sequence[BuildOutput], new: Sequence[BuildOutput]) -> Iterator[Gap]:
        texts = [_templates(each) for each in self._charts]
        rendered = [_by_template(*each) for each in zip(self._charts, (old, new), strict=True)]
        shown = {*rendered[0], *rendered[1]}
        for name in sorted({*texts[0], *texts[1]}):
            before, after = (each.get(name, "") for each in texts)
            if before.split() == after.split() or _TEST_HOOK.search(after or before):
                continue
            if posixpath.basename(name).startswith("_") or (_DEFINITION.search(after) and "kind:" not in after):
                users = _users_of(before, after, texts[1])
                reason = (
                    "no values file renders a template that uses what changed in it"
                    if users and not users & shown
                    else None
                )
            elif name not in shown:
                reason = "no values file renders it"
            else:
                sides = ((before, after, rendered[0]), (after, before, rendered[1]))
                is_shown = all(_shows_changes(own, other, output.get(name, [])) for own, other, output in sides)
                reason = None if is_shown else "no values file renders the lines that changed"
            if reason:
                location = self._charts[name in texts[1]].location_of(name)
                yield Gap(category="template", subject=location.file, reason=f"{reason}; {_ADVICE}", location=location)


def _templates(chart: LocalChart) -> dict[str, str]:
    own = ((name, content) for name, content in chart.contents.items() if _TEMPLATE.fullmatch(name))
    return {name: _COMMENT.sub("", content.decode(errors="replace")) for name, content in own}


def _by_template(chart: LocalChart, outputs: Sequence[BuildOutput]) -> dict[str, list[str]]:
    """What each template gave with each values file, as text."""
    by_file: dict[str, list[str]] = {}
    for output in outputs:
        own: dict[str, bytes] = {}
        for manifest in output.manifests:
            file = manifest.origin.locate(()).file
            own[file] = own.get(file, b"") + fingerprint(manifest.value)
        for file, text in own.items():
            by_file.setdefault(file, []).append(text.decode())
    return {name: by_file[file] for name in chart.contents if (file := chart.location_of(name).file) in by_file}


def _users_of(before: str, after: str, templates: Mapping[str, str]) -> set[str]:
    """The templates of objects that include a changed definition, directly or through others."""
    old, new = _definitions(before), _definitions(after)
    changed = [name for name in new if new[name].split() != old.get(name, "").split()]
    everywhere = {name: body for text in templates.values() for name, body in _definitions(text).items()}
    for each in changed:
        changed += (name for name, body in everywhere.items() if each in body and name not in changed)
    of_objects = (name for name, text in templates.items() if "kind:" in text and not _TEST_HOOK.search(text))
    return {name for name in of_objects if "/_" not in name and any(each in templates[name] for each in changed)}


def _definitions(text: str) -> dict[str, str]:
    parts = _DEFINITION.split(text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _shows_changes(text: str, other: str, outputs: Sequence[str]) -> bool:
    """A branch was not taken if a key that it writes is not in the output. Of one with no key, nothing can be told."""
    unchanged = set(map(str.strip, other.splitlines()))
    open_blocks: list[set[str]] = []
    needed: list[list[set[str]]] = []
    for line in map(str.strip, text.splitlines()):
        words = _BLOCK_WORD.findall(line)
        if "define" in words:
            break
        if open_blocks and (key := _KEY.match(line)):
            open_blocks[-1].add(key[1])
        if open_blocks and line and line not in unchanged and not words:
            needed.append([*open_blocks])
        for word in words:
            open_blocks = open_blocks[:-1] if word in ("else", "end") else open_blocks
            open_blocks += [] if word == "end" else [set()]
    wanted = (set[str]().union(*blocks) for blocks in needed)
    return all(not keys or any(all(key in output for key in keys) for output in outputs) for keys in wanted)
