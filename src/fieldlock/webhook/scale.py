"""Judges a write to the scale subresource as a change to the object that is scaled."""

from msgspec.structs import replace

from fieldlock.engine.judge import NO_RULES, definite, filtered, judge, without_preexisting_errors
from fieldlock.engine.resources import REPLICAS, kind_served_as, replicas_paths
from fieldlock.engine.rulebook import Rulebook
from fieldlock.engine.simulate import Simulation, with_defaults
from fieldlock.engine.versions import version_sets
from fieldlock.model.findings import Action, Finding, Severity, Verdict
from fieldlock.model.lookup import Lookup, LookupFailed, NothingToAsk, find_named
from fieldlock.model.objects import (
    CRD,
    GroupKind,
    kind_defined_by,
    name_of,
    namespace_of,
    version_of,
)
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Context, KindRules
from fieldlock.model.values import JsonObject, value_at, with_value
from fieldlock.webhook.review import GroupVersionResource, Request


def judge_scale(request: Request, rulebook: Rulebook, context: Context) -> tuple[JsonObject, Verdict]:
    """`kubectl scale` and autoscalers send a Scale, not the object. Gives the object, and the verdict on its change."""
    scale = request.object or {}
    try:
        return _judge_scaled_object(request, request.resource or GroupVersionResource(), rulebook, context)
    except NothingToAsk as error:
        return scale, Verdict(Action.UPDATE, (_not_checked(str(error)),))
    except LookupFailed as error:
        message = f"the rules could not be evaluated: {error}"
        return scale, Verdict(Action.REJECT, (Finding(path=REPLICAS, rule="scale", message=message, undecided=True),))


def _judge_scaled_object(
    request: Request, resource: GroupVersionResource, rulebook: Rulebook, context: Context
) -> tuple[JsonObject, Verdict]:
    scale = request.object or {}
    kind, paths = _scaled_kind(resource, context.related)
    rules = kind and rulebook.rules_for(kind, resource.version)
    if kind is None or rules is None:
        return scale, NO_RULES
    try:
        parent = find_named(context.related, kind, namespace_of(scale), name_of(scale))
    except NothingToAsk:
        return _judge_replicas_alone(request, kind, rules, context)
    # The cluster gives the version that it likes best, which need not be the request's.
    version = version_of(parent or {})
    rules, path = rulebook.rules_for(kind, version), REPLICAS if paths is None else paths.get(version)
    if not (parent and rules and path):
        raise LookupFailed(f"the {kind.kind} could not be read in a version that they apply to")
    verdict = _judge_replicas(parent, path, request, rules, context)
    if any(versions and version not in versions for versions in version_sets(rulebook.policies_of(kind))):
        caveat = _not_checked(f"rules for versions other than {version}, in which the cluster gave the {kind.kind}")
        verdict = replace(verdict, findings=(*verdict.findings, caveat))
    return parent, verdict


def _scaled_kind(
    resource: GroupVersionResource, related: Lookup
) -> tuple[GroupKind | None, dict[str, FieldPath] | None]:
    """The kind; and if a CRD decides it, the field that is scaled in each version."""
    if known := kind_served_as(resource.group, resource.resource):
        return known, None
    crd = find_named(related, CRD, None, f"{resource.resource}.{resource.group}")
    return (kind_defined_by(crd), replicas_paths(crd)) if crd else (None, None)


def _judge_replicas(
    parent: JsonObject, path: FieldPath, request: Request, rules: KindRules, context: Context
) -> Verdict:
    # A Scale leaves out a count of zero.
    stored, updated = (
        with_defaults(with_value(parent, path, value_at(side, REPLICAS, 0)), rules)
        for side in (request.old_object, request.object)
    )
    return judge(Simulation(stored, updated, None), without_preexisting_errors(rules, stored, context), context)


def _judge_replicas_alone(
    request: Request, kind: GroupKind, rules: KindRules, context: Context
) -> tuple[JsonObject, Verdict]:
    """With no cluster to read the object from, what rests on the count alone still holds."""
    version = request.resource.version if request.resource else ""
    metadata = value_at(request.old_object, ("metadata",), {})
    stub = {"apiVersion": f"{kind.group}/{version}".lstrip("/"), "kind": kind.kind, "metadata": metadata}
    on_count = filtered(rules, lambda found: [f for f in definite(found) if f.path == REPLICAS and not f.undecided])
    verdict = _judge_replicas(stub, REPLICAS, request, on_count, context)
    caveat = _not_checked(f"rules that read other fields; there is no cluster to read the {kind.kind} from")
    return stub, replace(verdict, findings=(*verdict.findings, caveat))


def _not_checked(why: str) -> Finding:
    return Finding(path=REPLICAS, rule="scale", message=f"not checked: {why}", severity=Severity.WARNING)
