"""Finds the packs: each folder here that has a `pack.yaml`, and each entry point in the group `fieldlock.packs`."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from msgspec import convert, field
from msgspec.structs import asdict, replace

from fieldlock.documents.shipped import read_shipped
from fieldlock.model.errors import FieldlockError
from fieldlock.model.objects import GroupKind
from fieldlock.packs.cloud import FAMILIES
from fieldlock.policy.decode import decode
from fieldlock.policy.format import Check, FormatSection, OperationName
from fieldlock.policy.load import decode_policy
from fieldlock.policy.policy import Lifecycle, Policy, PythonCheck, PythonMutator
from fieldlock.policy.policy_set import Pack, PolicySet


class PackKind(FormatSection, frozen=True, kw_only=True):
    """A kind that a pack has policies for, named as its CRD names it."""

    group: str
    kind: str
    plural: str
    file: str
    """The file in the pack's folder that holds its policies. Several kinds may share one."""
    scale: bool = False
    """Whether it has a scale subresource, which writes spec.replicas."""


class Inclusion(FormatSection, frozen=True, kw_only=True):
    """A file of checks for a structure that several kinds hold. Their paths call the structure `spec`."""

    file: str
    at: str
    """Where the policy's kind holds it."""
    operations: tuple[OperationName, ...] = ()
    kinds: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()

    def placed(self, check: Check) -> Check:
        path = self.at + check.path.removeprefix("spec") if check.path.startswith("spec") else check.path
        limits = {key: getattr(check, key) or getattr(self, key) for key in ("operations", "kinds", "versions")}
        return replace(check, path=path, **limits)


class PackFile(FormatSection, frozen=True, kw_only=True):
    """A `pack.yaml`."""

    admission: bool
    """If false, the webhook and the export use the pack only if `--pack` names it, or they are given its CRDs."""
    kinds: tuple[PackKind, ...]
    include: dict[str, tuple[Inclusion, ...]] = field(default_factory=dict)
    """More checks for each policy that has any, by name."""
    python: dict[str, Any] = field(default_factory=dict)
    """A PolicyPython for each policy that has any, by name. It is decoded with the policy, as that imports code."""


class PolicyPython(FormatSection, frozen=True, kw_only=True):
    """What a pack adds to a policy in Python. A function is written as MODULE.NAME, of a module in its folder."""

    python_checks: tuple[PythonCheck, ...] = field(name="checks", default=())
    mutators: tuple[PythonMutator, ...] = ()
    lifecycle: Lifecycle | None = None


class PackFolder:
    """A pack's folder. Its name is the pack's, with `_` for `-` so that Python can import from it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._name = folder, folder.name.replace("_", "-")
        (document,) = read_shipped(folder / "pack.yaml")
        self._written = decode(document.value, PackFile, document)
        self.kinds = {GroupKind(each.group, each.kind): each for each in self._written.kinds}
        self._files: dict[str, dict[GroupKind, list[Policy]]] = {}
        self.pack = Pack(self._name, list(self.kinds), self._policies_for, self._written.admission)

    def _policies_for(self, kind: GroupKind) -> list[Policy]:
        file = self.kinds[kind].file
        if file not in self._files:
            by_kind: dict[GroupKind, list[Policy]] = {}
            for document in read_shipped(self._folder / file):
                policy = self._with_python(self._with_included(decode_policy(document.value, document, self._name)))
                for matched in policy.kinds:
                    by_kind.setdefault(matched, []).append(policy)
            self._files.setdefault(file, by_kind)  # Two threads must get the same objects.
        return self._files[file][kind]

    def _with_included(self, policy: Policy) -> Policy:
        inclusions = self._written.include.get(policy.name, ())
        added = [each.placed(check) for each in inclusions for check in _checks_in(self._folder / each.file)]
        return replace(policy, spec=replace(policy.spec, checks=(*policy.spec.checks, *added))) if added else policy

    def _with_python(self, policy: Policy) -> Policy:
        def function(_: type, name: str) -> Any:
            return resolve_name(f"{__package__}.{self._folder.name}.{name}")

        added = convert(self._written.python.get(policy.name, {}), PolicyPython, dec_hook=function)
        return replace(policy, **asdict(added))


@cache
def _checks_in(file: Path) -> list[Check]:
    (document,) = read_shipped(file)
    return decode(document.value, list[Check], document)


@cache
def pack_folders() -> list[PackFolder]:
    """The packs that ship with fieldlock."""
    return [PackFolder(file.parent) for file in sorted(Path(__file__).parent.glob("*/pack.yaml"))]


def shipped_packs() -> Iterator[Pack]:
    """Nothing is read until they are iterated."""
    for folder in pack_folders():
        yield folder.pack


@cache
def _installed_policies() -> list[Policy]:
    """The policies of other packages. A pack that cannot be loaded stops the run, or its locks would be lost."""
    policies: list[Policy] = []
    for entry in sorted(entry_points(group="fieldlock.packs"), key=lambda entry: entry.name):
        try:
            policies += [replace(policy, pack=entry.name) for policy in entry.load()()._own]
        except Exception as error:
            raise FieldlockError(f"the pack {entry.name!r} ({entry.value}) cannot be loaded: {error}") from error
    return policies


def with_packs(policies: Iterable[Policy] = ()) -> PolicySet:
    """The packs, and the user's own policies."""
    return PolicySet((*_installed_policies(), *policies), shipped_packs(), FAMILIES)
