"""Roles, their bindings, and certificate requests."""

from collections.abc import Iterator

from fieldlock.kube.builtin.checks import Check, Types, each, required, rules, unique
from fieldlock.kube.builtin.kind import Kind
from fieldlock.kube.builtin.kinds.common import selector_types
from fieldlock.kube.builtin.locks import Lock
from fieldlock.kube.formats import DNS_SUBDOMAIN, PATH_SEGMENT, Format, Problem, among, at_least, matching
from fieldlock.model.values import JsonObject, value_at

_GROUP = "rbac.authorization.k8s.io"
_SIGNER = matching(
    r"[a-z0-9-]+(\.[a-z0-9-]+)+/[a-z0-9][-a-z0-9.]*", "a domain and a name, as in example.com/signer", 571
)


def _policy_rule(rule: JsonObject) -> Iterator[Problem]:
    if "nonResourceURLs" not in rule:
        yield from required("apiGroups", "resources")(rule)
    elif not rule.keys().isdisjoint(("apiGroups", "resources", "resourceNames")):
        yield Problem(("nonResourceURLs",), "cannot be in the same rule as resources")


def _namespaced_rules(role: JsonObject) -> Iterator[Problem]:
    for path, rule in each(role, "rules"):
        if "nonResourceURLs" in rule:
            yield Problem((*path, "nonResourceURLs"), "can be set only in a ClusterRole")


def _fill_subject(subject: JsonObject) -> None:
    if subject.get("kind") in ("User", "Group"):
        subject.setdefault("apiGroup", _GROUP)


def _subject(subject: JsonObject) -> Iterator[Problem]:
    is_account = subject.get("kind") == "ServiceAccount"
    if "apiGroup" in subject and (is_account or subject["apiGroup"] != _GROUP):
        yield Problem(("apiGroup",), f"must be {'empty' if is_account else _GROUP} for this kind")
    if is_account and "name" in subject and not DNS_SUBDOMAIN.accepts(subject["name"]):
        yield DNS_SUBDOMAIN.problem(("name",))


def _accounts_have_namespaces(binding: JsonObject) -> Iterator[Problem]:
    for path, subject in each(binding, "subjects"):
        if subject.get("kind") == "ServiceAccount" and "namespace" not in subject:
            yield Problem((*path, "namespace"), "is required for a ServiceAccount in a ClusterRoleBinding")


def _refers_to(form: Format) -> Check:
    path = ("roleRef", "kind")
    return lambda binding: () if form.accepts(value_at(binding, path)) else [form.problem(path)]


def _keep_request(stored: JsonObject, updated: JsonObject) -> JsonObject:
    """The server ignores any change to a request's spec."""
    return {**updated, "spec": stored.get("spec", {})}


def _types(minor: int) -> Types:
    return {
        **selector_types(minor),
        "Role": rules(_namespaced_rules),
        "PolicyRule": rules(_policy_rule),
        "AggregationRule": rules(required("clusterRoleSelectors")),
        "RoleBinding": rules(_refers_to(among("Role", "ClusterRole"))),
        "ClusterRoleBinding": rules(_refers_to(among("ClusterRole")), _accounts_have_namespaces),
        "RoleRef": rules(apiGroup=among(_GROUP), name=PATH_SEGMENT),
        "Subject": rules(required("kind"), _subject, fill=_fill_subject, kind=among("ServiceAccount", "User", "Group")),
        "CertificateSigningRequestSpec": rules(
            required("request", "usages"), unique("usages"), signerName=_SIGNER, expirationSeconds=at_least(600)
        ),
    }


def kinds(minor: int) -> dict[str, Kind]:
    role = Kind(_types(minor), name=PATH_SEGMENT)
    remedy = "give the binding a new name, or delete it and create it again; `kubectl auth reconcile` does the latter"
    binding = role._replace(locks=(Lock("roleRef", remedy),))
    return {
        "Role": role,
        "ClusterRole": role,
        "RoleBinding": binding,
        "ClusterRoleBinding": binding,
        "CertificateSigningRequest": role._replace(carry_over=_keep_request),
    }
