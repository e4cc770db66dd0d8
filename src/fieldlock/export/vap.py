"""The policies in force as ValidatingAdmissionPolicy objects with their bindings.

They read the object as `dyn`, so the API server's type checker neither warns of them nor catches a misspelt path.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from fieldlock.documents.write import to_yaml
from fieldlock.engine.registration import Coverage, coverage_of, match_conditions, resource_rules
from fieldlock.engine.resources import Resources
from fieldlock.engine.versions import may_be_refused_elsewhere, version_sets
from fieldlock.export import messages
from fieldlock.export.guard import GUARDED, REFUSE_DELETION
from fieldlock.export.judgement import Judgement
from fieldlock.export.logic import FALSE, all_of, negated
from fieldlock.export.rules import ExportedRule, Omission, overlaps_any
from fieldlock.export.values import EMPTY_LIST, map_of, quoted
from fieldlock.export.variables import PolicyVariables
from fieldlock.export.writing import read
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Operation
from fieldlock.model.values import JsonObject
from fieldlock.packs.cluster_api import PROBE_ANNOTATION
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.format import Check, Field
from fieldlock.policy.policy import Policy
from fieldlock.policy.policy_set import PolicySet

LABELS = {"app.kubernetes.io/managed-by": "fieldlock", "app.kubernetes.io/component": "admission-policy"}

_API_VERSION = "admissionregistration.k8s.io/v1"
_IS_PROBE = all_of(
    "request.?dryRun.orValue(false)",
    read("dyn(object)", ("metadata", "annotations", PROBE_ANNOTATION)) + " != null",
)

# The server starts every denial with the object's name, and these groups allow a space in one.
_GROUPS_WITH_FREE_NAMES = ("rbac.authorization.k8s.io", "certificates.k8s.io")
_NAME_IS_SAFE = f"!request.?name.orValue('').matches({quoted(messages.ANY_TRIGGER)})"
_SAFE_TO_REFUSE = {"name": "safe-to-refuse", "expression": f"request.operation != 'UPDATE' || {_NAME_IS_SAFE}"}
_SAFE_NAME = {
    "expression": f"request.operation != 'CREATE' || {_NAME_IS_SAFE}",
    "reason": "Forbidden",
    "message": "Flux would take any refusal that quotes this name for a call to delete the object; choose another",
}
_UNSAFE_NAME = "for a stored object whose name has the words that make Flux delete it, since a denial quotes the name"

_CONTAINERS = Omission(
    "Namespace, CustomResourceDefinition",
    "delete guard",
    "one that holds a protected object can be deleted, since an admission policy cannot look inside; label it too",
)
_IN_A_SCALE: tuple[FieldPath, ...] = (("metadata", "name"), ("metadata", "namespace"))
_NO_CRD = "if the kind has a scale subresource, its rules do not hold there; give its CRD with --crds"
_IN_OTHER_VERSIONS = "answered with a 403 in {}, where the rules for other versions cannot be evaluated"
_WITHHELD = "answered with a 403 wherever a rule that is not exported might refuse the change or the new object"


class Export(NamedTuple):
    """The admission policies with their bindings, and the rules that they do not enforce."""

    objects: list[JsonObject]
    omissions: list[Omission]

    def as_yaml(self) -> str:
        heading = [
            "Written by `fieldlock export vap`. Change the policies and export again, rather than edit this.",
            *(f"Not exported: {omission}" for omission in self.omissions),
        ]
        comments = "".join(to_yaml(None, {(): line}).partition("\n")[0] + "\n" for line in heading)
        why: dict[FieldPath, str] = {
            ("spec", "failurePolicy"): "With Fail, running out of the cost budget is a 422, and force deletes."
        }
        return comments + "".join(f"---\n{to_yaml(obj, why)}" for obj in self.objects)


def export_vap(policies: PolicySet, crds: Sequence[JsonObject] = ()) -> Export:
    """Exports the policies that hold at admission. Raises InputError for a kind that no cluster can have."""
    policies, resources = policies.for_admission(crds), Resources(crds)
    covered: dict[GroupKind, list[Coverage]] = {}
    for coverage in coverage_of(policies, crds):
        covered.setdefault(coverage.kind, []).append(coverage)
    export = Export([], [])
    for kind in policies.kinds:
        # An admission policy sees a write in one version, so each set of versions has its own.
        for number, coverage in enumerate(covered.get(kind) or [Coverage(kind, None, (), (), ())]):
            suffix = "".join(f"-{version}" for version in coverage.versions) if number else ""
            _add_kind(export, coverage, policies.compiled_for(kind), suffix)
            if "scale" in coverage.subresources:
                _add_scale(export, coverage, policies.compiled_for(kind), resources, suffix)
    export.objects.extend(_pair("fieldlock-delete-guard", GUARDED, [], [REFUSE_DELETION], PolicyVariables()))
    return Export(export.objects, [*dict.fromkeys(export.omissions), _CONTAINERS])


def _add_kind(export: Export, coverage: Coverage, policies: Sequence[CompiledPolicy], suffix: str) -> None:
    kind = coverage.kind
    whole = coverage._replace(subresources=tuple(name for name in coverage.subresources if name != "scale"))
    match = {"resourceRules": resource_rules([whole])}
    conditions = [*match_conditions([whole]), {"name": "not-a-template-probe", "expression": negated(_IS_PROBE)}]
    if not coverage.versions and (named := sorted({each for versions in version_sets(policies) for each in versions})):
        # In those versions another admission policy has all of these rules too.
        conditions.append({"name": "other-version", "expression": f"!(request.resource.version in {named!r})"})
    errors, warnings = Judgement(kind, policies, "error"), Judgement(kind, policies, "warning")
    export.omissions.extend((*errors.omissions, *warnings.omissions))
    if errors.withholds_replace:
        export.omissions.append(Omission(kind.kind, "onChange: replace", _WITHHELD))
    is_partial = any(may_be_refused_elsewhere(policies, version) for version in coverage.versions or ("",))
    if errors.may_replace and is_partial:
        versions = " and ".join(coverage.versions) or "the versions that no policy names"
        export.omissions.append(Omission(kind.kind, "onChange: replace", _IN_OTHER_VERSIONS.format(versions)))
    if errors.findings != EMPTY_LIST:
        validations = messages.refusals(
            errors.findings, errors.may_replace and not is_partial, errors.waiver.unreadable, errors.variables, policies
        )
        if kind.group in _GROUPS_WITH_FREE_NAMES:
            creates = whole._replace(operations=tuple(dict.fromkeys(("CREATE", *whole.operations))))
            guarded = {"resourceRules": resource_rules([creates])}, [*conditions, _SAFE_TO_REFUSE]
            export.objects.extend(_pair(_name(suffix, kind), *guarded, [_SAFE_NAME, *validations], errors.variables))
            export.omissions.append(Omission(kind.kind, "every rule", _UNSAFE_NAME))
        else:
            export.objects.extend(_pair(_name(suffix, kind), match, conditions, validations, errors.variables))
    if warnings.findings != EMPTY_LIST:
        validations = messages.warnings(warnings.findings, warnings.variables)
        export.objects.extend(
            _pair(_name(f"-warn{suffix}", kind), match, conditions, validations, warnings.variables, "Warn")
        )


def _add_scale(
    export: Export, coverage: Coverage, policies: Sequence[CompiledPolicy], resources: Resources, suffix: str
) -> None:
    """The rules on the scale subresource, whose requests hold the replica count and nothing else of the object."""
    kind, paths = coverage.kind, resources.of(coverage.kind).writes["scale"]
    if coverage.resource is None or len(paths) != 1:
        reason = _NO_CRD if coverage.resource is None else "the kind's versions scale different fields"
        export.omissions.append(Omission(kind.kind, "scale subresource", reason))
        return
    scaled = [_on_scale(compiled, paths[0], export.omissions) for compiled in policies]
    errors = Judgement(kind, scaled, "error", _as_object("oldObject", paths[0]), _as_object("object", paths[0]))
    export.omissions.extend(errors.omissions)
    if errors.findings != EMPTY_LIST:
        match = {"resourceRules": resource_rules([coverage], ["scale"])[1:]}
        validations = messages.refusals(errors.findings, False, FALSE, errors.variables, policies)
        export.objects.extend(_pair(_name(f"-scale{suffix}", kind), match, [], validations, errors.variables))


def _as_object(scale: str, replicas: FieldPath) -> str:
    """CEL for an object that has the count of a Scale, which leaves out a zero."""
    value = f"dyn({scale}).?spec.?replicas.orValue(0)"
    for step in reversed(replicas[1:]):
        value = map_of({str(step): value})
    return map_of({"metadata": f"dyn({scale}).metadata", str(replicas[0]): value})


def _on_scale(compiled: CompiledPolicy, replicas: FieldPath, omissions: list[Omission]) -> CompiledPolicy:
    """The policy with only the rules that the count decides. None of them replaces, since nothing forces a scaling."""
    policy, kind = compiled.policy, compiled.kind

    def is_kept(entry: Field | Check) -> bool:
        rule = ExportedRule(compiled, entry, PolicyVariables())
        watched = rule.reads(entry.expression) if isinstance(entry, Check) else [rule.outer(rule.pattern)]
        if not overlaps_any(replicas, watched):
            return False
        if entry.severity == "error" and {*watched, *rule.reads()} <= {replicas, *_IN_A_SCALE}:
            return True
        why = "it reads more of the object than the replica count" if entry.severity == "error" else "it only warns"
        omissions.append(Omission(kind.kind, rule.id, f"on the scale subresource: {why}"))
        return False

    on_update = (check.entry for check in compiled.checks if Operation.UPDATE in check.operations)
    fields = tuple(replace(field, on_change="reject") for field in compiled.fields if is_kept(field))
    checks = tuple(replace(check, on_change="reject") for check in on_update if is_kept(check))
    spec = replace(policy.spec, fields=fields, checks=checks, defaults=(), derive=(), embedded=None, waivable=False)
    return CompiledPolicy(Policy(name=policy.name, spec=spec, origin=policy.origin), kind)


def _name(purpose: str, kind: GroupKind) -> str:
    """An admission policy's name. It has no white space, so quoting it cannot give the words that make Flux delete."""
    return f"fieldlock{purpose}.{kind}".lower()[:253].rstrip(".-")


def _pair(
    name: str,
    match: JsonObject,
    conditions: list[JsonObject],
    validations: list[JsonObject],
    variables: PolicyVariables,
    action: str = "Deny",
) -> list[JsonObject]:
    """A ValidatingAdmissionPolicy and its binding."""
    used = variables.used_by(each.get(key, "") for each in validations for key in ("expression", "messageExpression"))
    spec = {"matchConstraints": match, "matchConditions": conditions, "validations": validations, "variables": used}
    head = {"apiVersion": _API_VERSION, "metadata": {"name": name, "labels": LABELS}}
    specs = {
        "ValidatingAdmissionPolicy": {"failurePolicy": "Ignore", **{key: part for key, part in spec.items() if part}},
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": [action]},
    }
    return [{"apiVersion": _API_VERSION, "kind": kind, **head, "spec": spec} for kind, spec in specs.items()]
