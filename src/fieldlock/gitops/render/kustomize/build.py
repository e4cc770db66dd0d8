"""Runs kustomize on a staged copy, and finds the line behind a value: in a resource, patch or kustomization."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from msgspec import Struct

from fieldlock.documents.read import Document, ParsedTexts, read_documents
from fieldlock.gitops.builds import MissingPart
from fieldlock.gitops.render.kustomize.stage import MOVED_IN, OmittedPart, Stage, kustomization_in
from fieldlock.gitops.render.tool_errors import secrets_in_kustomization, shown_error
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import Toolbox, ToolError, UnavailableError, find_program, run, scratch_folder
from fieldlock.inputs.unknown import mark_encrypted
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import FixedOrigin, Manifest, Origin, annotation_of, name_of, text_at
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import ABSENT, Json, JsonObject, leaves_in, same, value_at, with_value

_ORIGIN: Final = "config.kubernetes.io/origin"
# Some versions fill an env file's bare names from the environment, so it holds only what fetching a base needs.
_PASSED_ON: Final = re.compile(r"(?i)PATH|HOME|TMPDIR|SYSTEMROOT|SSL_CERT_\w+")
_PASSED_ON_TO_FETCH: Final = re.compile(r"(?i)\w+_PROXY|SSH_AUTH_SOCK|GIT_(?:SSH|SSL|CONFIG|ASKPASS)\w*|XDG_\w+")
# What follows these in a message is the text of a resource, a patch or a literal, which may be a Secret's.
_QUOTED_INPUT: Final = re.compile(
    r"(?s)(\bmap\[|\{\\*\"|(?<=\[patch: )|(?<=JSON patch from \[)|(?<=literal sources )|(?<=literal source )"
    r"|(?<=invalid utf8 bytes)|(?<=in object )|(?<= from bytes)|(?<=node contents:)|(?<=Value: )|apiVersion: |\S*\\n).*"
)


class Output(NamedTuple):
    """One object, with the text that kustomize printed for it."""

    document: Document
    origin: Origin
    keeps_origin: bool

    def as_manifest(self, value: JsonObject | None = None) -> Manifest:
        """The object, or `value` in its place, less the annotation that we asked kustomize for."""
        value = self.document.value if value is None else value
        if not self.keeps_origin:
            value = with_value(value, ("metadata", "annotations", _ORIGIN), ABSENT)
            if value_at(value, ("metadata", "annotations")) == {}:
                value = with_value(value, ("metadata", "annotations"), ABSENT)
        elif MOVED_IN in (note := annotation_of(value, _ORIGIN) or "") and isinstance(self.origin, KustomizedOrigin):
            path = posixpath.relpath(f"/{self.origin.file}", f"/{self.origin.stage.folder}")
            value = with_value(
                value, ("metadata", "annotations", _ORIGIN), re.sub(r"(?m)^path: .*", lambda _: f"path: {path}", note)
            )
        return mark_encrypted(Manifest(value, self.origin))


class StageOutput(NamedTuple):
    outputs: list[Output]
    missing: tuple[MissingPart, ...]


def build_stage(
    stage: Stage, tools: Toolbox, charts: Mapping[str, bytes] | None = None, omitted: Sequence[OmittedPart] = ()
) -> StageOutput:
    """`charts` holds the output of each of the stage's inline charts, but for those that are `omitted`."""
    if stage.problem:
        raise stage.problem
    if stage.charts and charts is None:
        raise InputError("Flux cannot build a kustomization that has helmCharts", stage.charts[0].location)
    omissions, remotes, optional = [*stage.plugins, *omitted], [*stage.remotes], [*stage.remote_resources]
    while True:
        try:
            return _built(stage, tools, charts or {}, omissions, remotes)
        except _NotFetchedError as error:
            failed = [(folder, entry) for folder, entry in optional if without_credentials(entry) == error.remote]
            if not failed:
                raise
            omissions += (OmittedPart(folder, entry, str(error), entry) for folder, entry in failed)
            optional = [each for each in optional if each not in failed]
            for _ in failed:
                remotes.remove(error.remote)


class _NotFetchedError(UnavailableError):
    def __init__(self, remote: str, cause: str) -> None:
        super().__init__(cause)
        self.remote = remote


def _built(
    stage: Stage, tools: Toolbox, charts: Mapping[str, bytes], omissions: Sequence[OmittedPart], remotes: Sequence[str]
) -> StageOutput:
    if remotes and tools.offline:
        raise _NotFetchedError(remotes[0], f"it needs {remotes[0]}, and --offline fetches nothing")
    partial = None
    if omissions:
        from fieldlock.gitops.render.kustomize.partial import PartialStage

        partial = PartialStage(stage, omissions, charts)
    try:
        files = {**stage.files, **charts, **(partial.files if partial else {})}
        documents = kustomize(files, stage.folder, tools, stage.tree.parsed, fetches=bool(remotes))
    except ToolError as error:
        for file in stage.resources:
            # Our own reader gives the line, and does not quote the text.
            list(objects_among(documents := stage.tree.documents(file)))
            for each in documents if "missing Resource metadata" in error.cause else ():
                if isinstance(each.value, dict) and each.value and "kind" not in each.value:
                    cause = f"{file} is among the resources, and is not a Kubernetes object"
                    raise InputError(cause, each.locate(())) from None
        if remote := max((each for each in remotes if each in error.cause), key=len, default=None):
            raise _NotFetchedError(remote, error.cause) from None
        if omissions:
            raise UnavailableError(
                f"{omissions[0].reason}; the rest does not build without it: {error.cause}"
            ) from None
        raise
    outputs = [Output(document, _origin(document.value, stage), stage.keeps_origins) for document in documents]
    return StageOutput(outputs, partial.missing(each.value for each in documents) if partial else ())


def kustomize(
    files: Mapping[str, bytes],
    folder: str,
    tools: Toolbox,
    parsed: ParsedTexts,
    *,
    fetches: bool = False,
    secrets: Iterable[str] = (),
) -> list[Document]:
    """`secrets` are values in the files that came from Secrets elsewhere."""
    try:
        output = tools.once(("kustomize", folder, frozenset(files.items())), lambda: _run(files, folder, fetches))
    except ToolError as error:
        cause = shown_error(error.cause, [*secrets, *secrets_in_kustomization(files)])
        raise ToolError(f"kustomize: {cause}") from None
    try:
        return list(objects_among(read_documents(output, "kustomize", parsed)))
    except InputError as error:
        raise ToolError(f"in the output of kustomize, {error.cause}") from None


def _run(files: Mapping[str, bytes], folder: str, fetches: bool) -> bytes:
    program = find_program("kustomize", "kubectl", purpose="build a kustomization")
    verb = "build" if os.path.basename(program).startswith("kustomize") else "kustomize"
    environment = {
        name: text
        for name, text in os.environ.items()
        if _PASSED_ON.fullmatch(name) or (fetches and _PASSED_ON_TO_FETCH.fullmatch(name)) or _selects_version(name)
    }
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh" if fetches else "none", "GIT_TERMINAL_PROMPT": "0"}
    with scratch_folder(files) as root:
        try:
            # It runs where the user is, since a version manager's shim picks the version by the folder.
            return run([program, verb, os.path.join(root, folder)], environment)
        except ToolError as error:
            raise ToolError(_cause(error.cause, root)) from None


def _selects_version(name: str) -> bool:
    return name.startswith(("ASDF_", "MISE_", "AQUA_")) and "TOKEN" not in name


def _cause(message: str, root: str) -> str:
    message = "\n".join(line for line in message.split("\n") if not line.startswith("# Warning"))
    message = re.sub(rf"[^\s'\"]*{MOVED_IN}/", "", message.replace(f"{root}/", "").replace(root, "."))
    message = re.sub(r"\[\d+(?: \d+)*\](?= has invalid utf8)", "...", without_credentials(message))
    return _QUOTED_INPUT.sub("...", re.sub(r"(?i)^error: ", "", message.strip()))


def _origin(value: JsonObject, stage: Stage) -> Origin:
    note = annotation_of(value, _ORIGIN) or ""
    named = re.search(r"(?m)^(?:path|configuredIn): ['\"]?(.+?)['\"]?$", note)
    if named is None or "\nrepo: " in note:
        return KustomizedOrigin(value, stage, None)
    file = posixpath.normpath(posixpath.join(stage.folder, named[1]))
    for chart in stage.charts:
        if chart.file == file:
            return FixedOrigin(chart.location)
    return KustomizedOrigin(value, stage, file.rpartition(f"{MOVED_IN}/")[2])


class KustomizedOrigin(Struct, frozen=True):
    """Finds where a value in kustomize's output was written."""

    value: JsonObject
    """As kustomize printed it."""
    stage: Stage
    file: str | None

    def locate(self, path: FieldPath) -> Location:
        resource, wanted = self._resource(), value_at(self.value, path)
        is_leaf = wanted is not ABSENT and not isinstance(wanted, dict | list)
        is_overridden = is_leaf and not (resource and same(value_at(resource.value, path), wanted))
        if is_overridden and (location := next(self._overrides(path, wanted), None)):
            return location
        if resource:
            return resource.locate(path)
        tree = self.stage.tree
        return Location(tree.shown(self.file or kustomization_in(tree, self.stage.folder) or self.stage.folder))

    def _resource(self) -> Document | None:
        documents = self.stage.tree.index.objects(self.file) if self.file in self.stage.read and self.file else []
        same_kind = [document for document in documents if self._has_kind(document)]
        named = [document for document in same_kind if name_of(document.value) in name_of(self.value)]
        return max(named or same_kind, key=self._likeness, default=None)

    def _likeness(self, document: Document) -> tuple[int, bool]:
        path = ("metadata", "namespace")
        return len(name_of(document.value)), text_at(document.value, path) == text_at(self.value, path)

    def _has_kind(self, document: Document) -> bool:
        return text_at(document.value, ("kind",)) == self.value.get("kind")

    def _overrides(self, path: FieldPath, wanted: Json) -> Iterator[Location]:
        """Where patches and kustomizations write this value, the outermost first."""
        tree, resources = self.stage.tree, set(self.stage.resources)
        others = (file for file in self.stage.read if file not in resources)
        documents = [document for file in others for document in tree.index.documents(file)]
        keys = [step for step in path if isinstance(step, str)]
        for document in documents:
            if self._has_kind(document):
                for place in _places(document.value, wanted):
                    if [step for step in place if isinstance(step, str)] == keys:
                        yield document.locate(place)
        for document in documents:
            if text_at(document.value, ("kind",)) in ("", "Kustomization", "Component"):
                for place in _places(document.value, wanted):
                    if place and place[-1] in (path[-1], "value", "count"):
                        yield document.locate(place)
                yield from _in_inline_patches(document, keys[-1], wanted)


def _places(value: Json, wanted: Json) -> Iterator[FieldPath]:
    return (path for path, leaf in leaves_in(value) if same(leaf, wanted))


def _in_inline_patches(document: Document, key: str, wanted: Json) -> Iterator[Location]:
    patches = value_at(document.value, ("patches",))
    text = str(wanted).lower() if isinstance(wanted, bool) else str(wanted)
    for index in range(len(patches) if isinstance(patches, list) else 0):
        path = ("patches", index, "patch")
        for offset, line in enumerate(text_at(document.value, path).split("\n"), 1):
            name, _, written = line.partition(": ")
            if name.strip(" -") in (key, "value") and written.strip(" \"'") == text:
                start = document.locate(path)
                yield Location(start.file, (start.line or 0) + offset)
