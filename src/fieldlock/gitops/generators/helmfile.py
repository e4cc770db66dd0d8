"""A Helmfile, templated by the user's `helmfile`. It can run any command, so only `--helmfile` turns this on."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from fieldlock.documents.read import read_documents
from fieldlock.engine.secret_values import credentials_in
from fieldlock.gitops.builds import Build, BuildInputs, BuildOutput, BuildPair, Scope
from fieldlock.gitops.generators.specs import delivered
from fieldlock.gitops.render.helm.chart import LocalChart, is_chart
from fieldlock.gitops.render.helm.template import with_random_unknown
from fieldlock.gitops.render.tool_errors import shown_error
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import ToolError, UnavailableError, find_program, run, scratch_folder
from fieldlock.inputs.tree import EntryType, Tree
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest, ReleaseSettings, SyncSettings

_ACTION: Final = re.compile(r"\{\{`?\{\{.*?\}\}`?\}\}|\{\{.*?\}\}")
_WORD: Final = re.compile(r"(chart: *[\"']?)?([\w.*/@+-]+)")
_ENVIRONMENTS: Final = re.compile(r"(?m)^environments:.*\n((?:[ #].*\n|\n)*)")
_FOLDER_OF_RELEASE: Final = "{{ .OutputDir }}/{{ .Release.Namespace }}+{{ .Release.Name }}"


def helmfile_build(file: str, scope: Scope) -> Build:
    """Each environment is a variant. It runs on a copy of its folder, and of what it names outside that."""
    tree, folder = scope.repository.tree, posixpath.dirname(file)
    named = files_named_by(tree, file)
    files = {path: tree.read(real) for path, real in (*tree.walk(folder), *zip(named, named, strict=True))}
    location, subject = Location(tree.shown(file)), posixpath.relpath(f"/{file}", f"/{scope.base}")

    def build_for(environment: str) -> Build:
        return Build(
            category="Helmfile",
            subject=subject,
            key=frozenset(files.items()),
            run=lambda attempt: _templated(files, file, environment, location, scope),
            merge_attempts=with_random_unknown,
            location=location,
            inputs=(BuildInputs(tree, folder, frozenset(named), has_unknown_parts=True),),
            cluster=environment,
            may_lack_values=True,
        )

    def variants(old: Build | None) -> list[BuildPair]:
        before = old.record if old and isinstance(old.record, dict) else {}
        return [(before.get(name), build) for name, build in builds.items()]

    names = () if os.environ.get("HELMFILE_ENVIRONMENT") else _environments(tree, named)
    builds = {name: build_for("" if name == "default" else name) for name in names or ["default"]}
    return replace(build_for(""), record=builds, variants=variants)


def files_named_by(tree: Tree, file: str) -> list[str]:
    """Any word may be a path, and a template in it may stand for anything."""
    named, charts = [file], list[str]()
    for each in named:
        text = tree.index.text(each) if each.endswith((".yaml", ".yml", ".gotmpl")) else ""
        for is_of_chart, word in {*_WORD.findall(text), *_WORD.findall(_ACTION.sub("*", text))}:
            for folder in {posixpath.dirname(file), posixpath.dirname(each)}:
                named += (path for path in _matches(tree, folder, word, EntryType.FILE) if path not in named)
                charts += _matches(tree, folder, word, EntryType.FOLDER) if is_of_chart else ()
    for chart in set(charts):
        named += LocalChart(tree, chart).inputs.files if is_chart(tree, chart) else dict(tree.walk(chart)).values()
    return sorted(set(named))


def _matches(tree: Tree, folder: str, word: str, wanted: EntryType) -> list[str]:
    if not re.search(r"\w", word):
        return []
    *steps, last = word.split("/")
    found = [folder]
    for step, entry in (*((each, EntryType.FOLDER) for each in steps), (last, wanted)):
        names = [(at, name) for at in found for name in (tree.entries(at) if "*" in step else [step])]
        paths = (tree.find(at, name, entry) for at, name in names if fnmatchcase(name, step))
        found = [path for path in paths if path is not None]
    return found


def _environments(tree: Tree, files: list[str]) -> list[str]:
    """They are read from the text, since a Helmfile is often not YAML until it is rendered."""
    names: list[str] = []
    for file in (each for each in files if posixpath.basename(each) != "values.yaml"):
        for block in _ENVIRONMENTS.findall(f"{tree.index.text(file)}\n"):
            keys = re.findall(r"(?m)^( +)[\"']?(\w[\w.-]*)[\"']?:", block)
            names += (name for indent, name in keys if indent == keys[0][0])
    return [*dict.fromkeys(names)]


def _templated(files: dict[str, bytes], file: str, environment: str, location: Location, scope: Scope) -> BuildOutput:
    if scope.tools.offline:
        raise UnavailableError("helmfile fetches what it needs, and --offline fetches nothing")
    program = find_program("helmfile", purpose="template a Helmfile")
    with scratch_folder({f"files/{path}": content for path, content in files.items()}) as scratch:
        options = [f"--file={scratch}/files/{file}", *([f"--environment={environment}"] if environment else [])]
        options += [f"--output-dir={scratch}/output", f"--output-dir-template={_FOLDER_OF_RELEASE}", "--skip-tests"]
        options += [f"--kube-version={scope.kubernetes_version}", "--allow-no-matching-release"]
        settings = {"KUBECONFIG": os.devnull, "HELMFILE_UPGRADE_NOTICE_DISABLED": "true"}
        try:
            run([program, "template", *options], {**os.environ, **settings})
        except ToolError as error:
            cause = without_credentials(error.cause.rpartition("Error: ")[2].replace(f"{scratch}/files/", ""))
            secrets = (text for content in files.values() for text in credentials_in(content))
            raise InputError(f"helmfile: {shown_error(cause, secrets)}", location) from None
        releases = sorted(Path(scratch, "output").glob("*+*"))
        return BuildOutput([each for release in releases for each in _objects_of(release, location)])


def _objects_of(release: Path, location: Location) -> Iterator[Manifest]:
    namespace, _, name = release.name.partition("+")
    owner = ReleaseSettings(name=name, namespace=namespace, adopts_on_install=False, adopts_on_upgrade=False)
    sync = SyncSettings(applier="helm", through=f"release {name}", release=owner)
    for file in sorted(filter(Path.is_file, release.rglob("*"))):
        documents = objects_among(read_documents(file.read_bytes(), "helmfile"))
        yield from delivered((Manifest(each.value, FixedOrigin(location)) for each in documents), sync, namespace)
