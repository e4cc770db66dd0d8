"""Everything that a plan depends on besides its objects."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from typing import Literal, TypeAlias

from msgspec import Struct, field

from fieldlock.appliers.applier import ApplierFlags
from fieldlock.engine.rulebook import Rulebook
from fieldlock.inputs.diff_options import IgnoredField
from fieldlock.inputs.installed import Installed
from fieldlock.inputs.options import AllowEntry
from fieldlock.kube.builtin.source import BuiltinKinds
from fieldlock.kube.releases import DEFAULT_KUBERNETES_VERSION
from fieldlock.model.objects import is_crd, name_of
from fieldlock.model.rules import RuleSource
from fieldlock.model.values import JsonObject
from fieldlock.packs.load import with_packs
from fieldlock.packs.schemas.source import CatalogueSchemas
from fieldlock.policy.policy_set import PolicySet

FailOn: TypeAlias = Literal["replace", "reject", "never"]

_builtin_kinds = cache(BuiltinKinds)


class GateOptions(Struct, frozen=True, kw_only=True):
    """What fails the run."""

    allow: Sequence[AllowEntry] = ()
    fail_on: FailOn = "replace"
    strict: bool = False
    today: date | None = None


class PlanOptions(Struct, frozen=True):
    """The command makes these from its flags and the config file, and the library from its arguments."""

    policies: PolicySet = field(default_factory=with_packs)
    crds: Sequence[JsonObject] = ()
    """In addition to those in the inputs."""
    kubernetes_version: str = DEFAULT_KUBERNETES_VERSION
    namespace: str | None = None
    """For objects that name none."""
    flags: ApplierFlags = ApplierFlags()
    gate: GateOptions = GateOptions()
    installed: Mapping[str | None, Installed] = {}
    """What each target's cluster runs, by the target's name; under None, what the others run."""
    diff: bool = False
    old_is_commit: bool = False
    """Even an old object with a uid in it is then a manifest that was applied, and not a copy of the stored one."""
    new_may_be_stored: bool = False
    """A uid or a resourceVersion in a new object is then not meant to be applied, and is not judged."""
    ignored_fields: Sequence[IgnoredField] = ()
    """What the diff leaves out."""

    def server_rules(self, crds: Iterable[JsonObject] = (), version: str | None = None) -> list[RuleSource]:
        """What the API server itself checks, once it also has `crds`. Of two CRDs with one name, the later stands."""
        version = version or self.kubernetes_version
        by_name = {name_of(crd): crd for crd in (*self.crds, *crds) if is_crd(crd)}
        catalogue = CatalogueSchemas(self.policies, version)
        if not by_name:
            return [_builtin_kinds(version), catalogue]
        from fieldlock.kube.crd.source import CustomKinds  # It loads CEL's library, which is large.

        return [_builtin_kinds(version), CustomKinds(by_name.values(), version), catalogue]

    def rulebook(self, crds: Iterable[JsonObject] = (), version: str | None = None) -> Rulebook:
        return Rulebook(self.policies, self.server_rules(crds, version))
