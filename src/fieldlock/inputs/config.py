"""`.fieldlock.yaml`: the options of `plan`, kept in the repository."""

import os
import posixpath
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import Annotated, Final, Literal

from msgspec import Meta, Struct, ValidationError, convert
from msgspec.structs import replace

from fieldlock.documents.read import Document
from fieldlock.inputs.diff_options import DiffOptions
from fieldlock.inputs.files import documents_in, repository_root
from fieldlock.inputs.installed import Installed
from fieldlock.inputs.options import AllowEntry, ChartOptions, TargetOptions
from fieldlock.inputs.snapshot import read_snapshot
from fieldlock.model.errors import InputError, Location
from fieldlock.model.objects import ApplierName
from fieldlock.model.paths import FieldPath, format_path
from fieldlock.model.tool_versions import ToolVersions
from fieldlock.model.values import Json, value_at
from fieldlock.policy.decode import decode

_Text = Annotated[str, Meta(min_length=1)]
_Version = Annotated[str, Meta(pattern=r"^v?1\.[0-9]+(\.[0-9]+)?$", description='As text, such as "1.34".')]
_SnapshotFile = Annotated[str, Meta(min_length=1, description="A file that `fieldlock snapshot` wrote.")]
CONFIG_NAMES: Final = (".fieldlock.yaml", ".fieldlock.yml")


class _Section(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class TargetConfig(_Section, frozen=True, kw_only=True):
    """One cluster or overlay, whose objects are planned together and apart from all others."""

    name: _Text
    paths: Annotated[tuple[_Text, ...], Meta(min_length=1, description="Files, folders, kustomizations and charts.")]
    applier: Annotated[ApplierName | None, Meta(description="What applies the objects that show no applier.")] = None
    kubernetes_version: _Version | None = None
    tool_versions: ToolVersions = ToolVersions()
    snapshot: _SnapshotFile | None = None
    installed: Installed | None = None
    namespace: Annotated[str | None, Meta(description="The release namespace of the charts among the paths.")] = None
    release_name: Annotated[str | None, Meta(description="The release name of the charts among the paths.")] = None
    values: Annotated[tuple[_Text, ...], Meta(description="Values files for the charts among the paths.")] = ()

    def as_options(self, kubernetes_version: str | None = None, applier: ApplierName | None = None) -> TargetOptions:
        """The arguments are those of the command line, which override the target's own."""
        values = tuple(map(_from_root, self.values))
        snapshot = read_snapshot(self.snapshot) if self.snapshot else None
        return TargetOptions(
            name=self.name,
            paths=tuple(map(_from_root, self.paths)),
            applier=applier or self.applier,
            kubernetes_version=kubernetes_version
            or self.kubernetes_version
            or (snapshot.kubernetes_version if snapshot else None),
            snapshot=snapshot,
            tool_versions=self.tool_versions,
            chart=ChartOptions(values=values, release_name=self.release_name, namespace=self.namespace),
        )


class Config(_Section, frozen=True, kw_only=True):
    """The options of `fieldlock plan`. Flags add to its lists and override the rest."""

    api_version: Literal["fieldlock.dev/v1alpha1"] = "fieldlock.dev/v1alpha1"
    kind: Literal["Config"] = "Config"
    policies: Annotated[tuple[_Text, ...], Meta(description="Files or folders of policies.")] = ()
    crds: Annotated[tuple[_Text, ...], Meta(description="Files or folders of CRDs that the inputs lack.")] = ()
    exclude: Annotated[tuple[_Text, ...], Meta(description="Paths to skip, written as in .gitignore.")] = ()
    targets: Annotated[tuple[TargetConfig, ...], Meta(description="With --git; found by fieldlock if left out.")] = ()
    applier: Annotated[ApplierName | None, Meta(description="What applies the objects that show no applier.")] = None
    kubernetes_version: _Version | None = None
    tool_versions: ToolVersions = ToolVersions()
    snapshot: _SnapshotFile | None = None
    installed: Installed = Installed()
    allow: tuple[AllowEntry, ...] = ()
    diff: DiffOptions = DiffOptions()

    @property
    def installed_by_target(self) -> dict[str | None, Installed]:
        """Under None, that of every other target."""
        return {None: self.installed, **{each.name: each.installed for each in self.targets if each.installed}}


def read_config(file: str, notify: Callable[[str], object] = lambda _: None) -> Config:
    """The config, with the paths of its policies, CRDs and snapshots made relative to the current folder.

    `notify` gets a sentence for each setting that is ignored.
    """
    documents = documents_in(file)
    if not documents:
        return Config()
    if len(documents) > 1:
        raise InputError("the config file must be one document", documents[1].locate(()))
    document = documents[0]
    _check_versions(document)
    _check_dates(document)
    config = decode(_without_empty_keys(document.value), Config, document)
    config = replace(config, allow=(*_earlier_allow_entries(document, notify), *config.allow))
    names = [target.name for target in config.targets]
    for index, target in enumerate(config.targets):
        if target.name in names[:index]:
            raise InputError(f"two targets are named {target.name}", document.locate(("targets", index, "name")))
        for field, paths in (("paths", target.paths), ("values", target.values)):
            for place, path in enumerate(paths):
                if _from_root(path).split("/")[0] == "..":
                    raise _outside(document, ("targets", index, field, place))
    return _with_paths_resolved(config, file, document)


def _earlier_allow_entries(document: Document, notify: Callable[[str], object]) -> list[AllowEntry]:
    """Pasting two printed blocks repeats the key `allow`. No repeated key is an error, since YAML readers take it."""
    entries: list[AllowEntry] = []
    for path, lines in document.repeated_keys():
        for line, following in pairwise(lines):
            remedy = "Write the key once."
            if path == ("allow",) and (above := document.above(following)):
                try:
                    _check_dates(above)
                    entries += decode({"allow": value_at(above.value, path, None) or []}, Config, above).allow
                    continue
                except InputError as error:
                    remedy = f"The two lists cannot be joined: {error}"
            place = Location(document.file, line)
            notify(f"{place}: this {format_path(path)} is ignored, since line {lines[-1]} sets it again. {remedy}")
    return entries


def _from_root(path: str) -> str:
    normal = posixpath.normpath(path.lstrip("/") or ".")
    return "" if normal == "." else normal


def _without_empty_keys(value: Json) -> Json:
    """`allow:` with nothing under it is what is left when the last entry is taken out."""
    return {key: member for key, member in value.items() if member is not None} if isinstance(value, dict) else value


def _check_versions(document: Document) -> None:
    targets = value_at(document.value, ("targets",))
    places: list[FieldPath] = [
        (),
        *(("targets", index) for index in range(len(targets) if type(targets) is list else 0)),
    ]
    keys = [("kubernetesVersion",), *(("toolVersions", tool) for tool in ToolVersions.__struct_fields__)]
    for path in ((*place, *key) for place in places for key in keys):
        if type(value_at(document.value, path)) in (int, float):
            cause = f"{format_path(path)}: put the version in quotes, or YAML reads 1.30 as 1.3"
            raise InputError(cause, document.locate(path))


def _check_dates(document: Document) -> None:
    entries = value_at(document.value, ("allow",))
    for index, entry in enumerate(entries if type(entries) is list else ()):
        if isinstance(entry, dict) and "expires" in entry:
            try:
                convert(entry["expires"], date)
            except ValidationError:
                path, example = ("allow", index, "expires"), datetime.now(UTC).date() + timedelta(weeks=1)
                cause = f"{format_path(path)}: give a day of the calendar as YYYY-MM-DD, such as {example}"
                raise InputError(cause, document.locate(path)) from None


def _with_paths_resolved(config: Config, file: str, document: Document) -> Config:
    """A pull request can edit the paths, so they must stay in the repository."""
    folder = os.path.dirname(file)
    limit = repository_root(folder or os.curdir)

    def resolved(path: str, *place: str | int) -> str:
        path = os.path.normpath(os.path.join(folder, path))
        if not os.path.exists(path):
            key = next(step for step in reversed(place) if isinstance(step, str))
            raise InputError(f"{key}: there is no file or folder {path}", document.locate(place))
        if limit and os.path.commonpath([limit, os.path.realpath(path)]) != limit:
            raise _outside(document, place)
        return path

    return replace(
        config,
        policies=tuple(resolved(path, "policies", index) for index, path in enumerate(config.policies)),
        crds=tuple(resolved(path, "crds", index) for index, path in enumerate(config.crds)),
        snapshot=config.snapshot and resolved(config.snapshot, "snapshot"),
        targets=tuple(
            replace(target, snapshot=target.snapshot and resolved(target.snapshot, "targets", index, "snapshot"))
            for index, target in enumerate(config.targets)
        ),
    )


def _outside(document: Document, path: FieldPath) -> InputError:
    return InputError(f"{format_path(path)} is outside the repository", document.locate(path))


def find_config() -> str | None:
    """The file at the root of the repository that we are in; or, outside one, in the current folder."""
    root = repository_root(os.curdir) or os.curdir
    files = (os.path.relpath(os.path.join(root, name)) for name in CONFIG_NAMES)
    return next(filter(os.path.isfile, files), None)
