"""Runs kustomize on a staged copy."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Final, NamedTuple

from fieldlock.documents.read import Document, ParsedTexts, read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import MissingPart
from fieldlock.gitops.render.cache import cached_output, has_secret
from fieldlock.gitops.render.kustomize.errors import located
from fieldlock.gitops.render.kustomize.origin import ORIGIN, KustomizedOrigin, SourceFiles, file_noted_on
from fieldlock.gitops.render.kustomize.stage import (
    MOVED_IN,
    NOTE_ORIGINS,
    OmittedPart,
    Stage,
    listed,
)
from fieldlock.gitops.render.tool_errors import secrets_in_kustomization, shown_error
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.files import KUSTOMIZATION_NAMES
from fieldlock.inputs.objects import objects_among
from fieldlock.inputs.tools import Toolbox, ToolError, UnavailableError, find_program, run, scratch_folder
from fieldlock.inputs.unknown import mark_encrypted
from fieldlock.model.errors import InputError
from fieldlock.model.objects import Manifest, annotation_of
from fieldlock.model.values import ABSENT, JsonObject, value_at, with_value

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
    origin: KustomizedOrigin

    def as_manifest(self, value: JsonObject | None = None) -> Manifest:
        """The object, or `value` in its place, less any annotation that we asked kustomize for."""
        value, stage = self.document.value if value is None else value, self.origin.sources.stage
        note, place = annotation_of(value, ORIGIN) or "", ("metadata", "annotations", ORIGIN)
        if self.origin.sources.are_noted and not stage.keeps_origins:
            value = with_value(value, place, ABSENT)
            if value_at(value, place[:-1]) == {}:
                value = with_value(value, place[:-1], ABSENT)
        elif f"{MOVED_IN}/" in note:
            path = posixpath.relpath(f"/{file_noted_on(value, stage)}", f"/{stage.folder}")
            value = with_value(value, place, re.sub(r"(?m)^path: .*", lambda _: f"path: {path}", note))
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
    files = {**stage.files, **charts, **(partial.files if partial else {})}
    caches = not (remotes or omissions or charts or any(map(_may_give_secret, files.values())))

    def built(staged: Mapping[str, bytes]) -> list[Document]:
        return kustomize(staged, stage.folder, tools, stage.tree.parsed, fetches=bool(remotes), caches=caches)

    try:
        # A second run would fetch the remote bases again.
        documents = built(_asking_for_origins(files, stage) if remotes else files)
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
        raise located(error, stage) from None
    has_notes = stage.keeps_origins or bool(remotes)
    sources = SourceFiles(stage, charts, None if has_notes else lambda: built(_asking_for_origins(files, stage)))
    outputs = [Output(each, KustomizedOrigin(each.value, number, sources)) for number, each in enumerate(documents)]
    return StageOutput(outputs, partial.missing(each.value for each in documents) if partial else ())


def _may_give_secret(content: bytes) -> bool:
    """Even one that is left out of the output, since its values may have been copied to other objects."""
    return has_secret(content) or b"secretgenerator" in content.lower()


def _asking_for_origins(files: Mapping[str, bytes], stage: Stage) -> Mapping[str, bytes]:
    if stage.keeps_origins:
        return files
    file = posixpath.join(stage.folder, KUSTOMIZATION_NAMES[0])
    top = read_documents(files[file], file)[0].value
    return {**files, file: to_yaml({**top, "buildMetadata": [*listed(top, "buildMetadata"), NOTE_ORIGINS]}).encode()}


def kustomize(
    files: Mapping[str, bytes],
    folder: str,
    tools: Toolbox,
    parsed: ParsedTexts,
    *,
    fetches: bool = False,
    caches: bool = False,
    secrets: Iterable[str] = (),
) -> list[Document]:
    """`secrets` are values in the files that came from Secrets elsewhere."""
    try:
        key = "kustomize", folder, frozenset(files.items())
        output = tools.once(key, lambda: _run(files, folder, tools, fetches, caches))
    except ToolError as error:
        cause = shown_error(error.cause, [*secrets, *secrets_in_kustomization(files)])
        raise ToolError(f"kustomize: {cause}") from None
    try:
        return list(objects_among(read_documents(output, "kustomize", parsed)))
    except InputError as error:
        raise ToolError(f"in the output of kustomize, {error.cause}") from None


def _run(files: Mapping[str, bytes], folder: str, tools: Toolbox, fetches: bool, caches: bool) -> bytes:
    program = find_program("kustomize", "kubectl", purpose="build a kustomization")
    verb = "build" if os.path.basename(program).startswith("kustomize") else "kustomize"
    environment = {
        name: text
        for name, text in os.environ.items()
        if _PASSED_ON.fullmatch(name) or (fetches and _PASSED_ON_TO_FETCH.fullmatch(name)) or _selects_version(name)
    }
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh" if fetches else "none", "GIT_TERMINAL_PROMPT": "0"}
    environment["GOGC"] = "400"  # A build is short, and spends a quarter of its time collecting garbage by default.
    environment["GOMAXPROCS"] = "1"  # It has work for one core, and other builds are using the rest.

    def build() -> bytes:
        with scratch_folder(files) as root:
            try:
                # It runs where the user is, since a version manager's shim picks the version by the folder.
                return run([program, verb, os.path.join(root, folder)], environment)
            except ToolError as error:
                raise ToolError(_cause(error.cause, root)) from None

    def ask_version() -> bytes:
        return run([program, "version", *([] if verb == "build" else ["--client"])], environment)

    if not caches:
        return build()
    # `run` gives it a temporary folder of its own.
    settings = verb, folder, sorted(each for each in environment.items() if each[0] != "TMPDIR")
    return cached_output(build, tools, program=program, ask_version=ask_version, files=files, settings=settings)


def _selects_version(name: str) -> bool:
    return name.startswith(("ASDF_", "MISE_", "AQUA_")) and "TOKEN" not in name


def _cause(message: str, root: str) -> str:
    message = "\n".join(line for line in message.split("\n") if not line.startswith("# Warning"))
    message = re.sub(rf"[^\s'\"]*{MOVED_IN}/", "", message.replace(f"{root}/", "").replace(root, "."))
    message = re.sub(r"\[\d+(?: \d+)*\](?= has invalid utf8)", "...", without_credentials(message))
    return _QUOTED_INPUT.sub("...", re.sub(r"(?i)^error: ", "", message.strip()))
