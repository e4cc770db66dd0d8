"""The checks of a ClusterClass, apart from its patches and its variables."""

from collections.abc import Callable, Iterator
from typing import Final

from fieldlock.gotemplate.errors import TemplateError
from fieldlock.model.findings import Finding, Severity
from fieldlock.model.names import is_dns_subdomain
from fieldlock.model.objects import id_of, name_of, text_at
from fieldlock.model.ordered import parse_version
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change
from fieldlock.model.values import JsonObject, same
from fieldlock.packs.cluster_class import shared_checks
from fieldlock.packs.cluster_class.naming import name_from
from fieldlock.packs.cluster_class.parts import (
    NOUNS,
    WORKER_ROLES,
    ClusterClass,
    clusters_of,
    items_at,
    parts_of,
    read_class,
    topology_version,
)
from fieldlock.packs.cluster_class.shared_checks import refusal, repeated

_VERSIONS: Final[FieldPath] = ("spec", "kubernetesVersions")
_MOST_NAMED: Final = 3


def settings(change: Change) -> Iterator[Finding]:
    cluster_class = read_class(change.subject)
    for role in WORKER_ROLES:
        yield from repeated(items_at(change.new, ("spec", "workers", role)), "class")
    for part in cluster_class.parts:
        yield from shared_checks.setting_findings(part)
        yield from shared_checks.health_check_without_machines(part, cluster_class)


def templates(change: Change) -> Iterator[Finding]:
    for path, api_version, (_, kind, _, name) in read_class(change.subject).templates:
        if not (api_version and kind and name):
            yield refusal(path, "must give the apiVersion, kind and name of a template")
        elif kind == "Template" or not kind.endswith("Template"):
            yield refusal((*path, "kind"), "must be the kind of a template, which ends in Template", new=kind)


def naming(change: Change) -> Iterator[Finding]:
    cluster_class = read_class(change.subject)
    for part in cluster_class.parts:
        path = cluster_class.naming_path(part)
        if template := text_at(cluster_class.value, path):
            try:
                if not is_dns_subdomain(name_from(template, "cluster", part._replace(name="worker"))):
                    yield refusal(path, "does not give a valid name for an object", new=template)
            except TemplateError as error:
                yield refusal(path, f"cannot be rendered: {error}", new=template)


def versions(change: Change) -> Iterator[Finding]:
    previous = None
    for index, text in enumerate(read_class(change.subject).versions):
        path, version = (*_VERSIONS, index), parse_version(text)
        if version is None:
            yield refusal(path, "must be a semantic version", new=text)
            continue
        # Builds of one version are put in order by their tags, in a way that need not be known here.
        if previous and (version < previous or (version == previous and version.build == previous.build)):
            yield refusal(path, f"must be later than the version before it, v{previous}", new=text)
        elif previous and version.minor - previous.minor not in (0, 1):
            yield refusal(path, f"skips a minor version after v{previous}", new=text)
        previous = version


def compatible(change: Change) -> Iterator[Finding]:
    return shared_checks.incompatibilities(read_class(change.old or {}), read_class(change.subject))


def keeps_what_is_used(change: Change) -> Iterator[Finding]:
    """The webhook looks at the stored Clusters, so a use that the same change ends may still be in the way."""
    old, new = read_class(change.old or {}), read_class(change.subject)
    if same(old.value.get("spec"), new.value.get("spec")):
        return
    before, after = (
        _by_conflict(lambda cluster: _conflicts(old, new, cluster), list(clusters_of(new.value, lookup)))
        for lookup in (change.context.related_before, change.context.related)
    )
    for (path, message), clusters in before.items():
        if lasting := [name for key, name in clusters.items() if key in after.get((path, message), ())]:
            yield refusal(path, f"{message} {_listed(lasting)}")
        else:
            message += f" {_listed(list(clusters.values()))} until this change reaches it, so this may be refused first"
            hint = "Change the Clusters first, and the class in a later change."
            yield refusal(path, message, severity=Severity.WARNING, hint=hint)


def _by_conflict(
    conflicts: Callable[[JsonObject], Iterator[tuple[FieldPath, str]]], clusters: list[JsonObject]
) -> dict[tuple[FieldPath, str], dict[object, str]]:
    found: dict[tuple[FieldPath, str], dict[object, str]] = {}
    for cluster in clusters:
        for conflict in conflicts(cluster):
            found.setdefault(conflict, {})[id_of(cluster)] = name_of(cluster)
    return found


def _conflicts(old: ClusterClass, new: ClusterClass, cluster: JsonObject) -> Iterator[tuple[FieldPath, str]]:
    """Each sentence goes on with the Clusters."""
    if new.versions and (version := topology_version(cluster)) not in new.versions:
        yield _VERSIONS, f"lacks {version}, which is used by"
    for part in parts_of(cluster):
        was, now = old.by_key.get(part.class_key), new.by_key.get(part.class_key)
        if was and not now:
            yield ("spec", "workers", part.role), f"drops the {NOUNS[part.role]} class {was.name}, which is used by"
        if not now:
            continue
        relies_on_class = part.enables_health_check and not part.defines_health_check
        if relies_on_class and was and was.defines_health_check and not now.defines_health_check:
            yield (*now.path, now.health_check_key), "drops the health check, which is enabled by"
        if shared_checks.sets_replicas_of_deployment(part) and shared_checks.is_autoscaled(now):
            yield (*now.path, *now.metadata_path), "has the autoscaler's annotations, but replicas are set by"


def not_in_use(change: Change) -> Iterator[Finding]:
    if users := [name_of(cluster) for cluster in clusters_of(change.subject, change.context.related)]:
        yield refusal((), f"cannot be deleted while it is used by {_listed(users)}")


def has_clusters(change: Change) -> Iterator[Finding]:
    context, new = change.context, change.subject
    if same((change.old or {}).get("spec"), new.get("spec")) or context.related.complete:
        return
    if not any(any(clusters_of(new, lookup)) for lookup in (context.related, context.related_before)):
        yield refusal(("spec",), "no Cluster in the input uses this class, so what it generates is not checked")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"Cluster{'s' * (len(names) > 1)} {', '.join(names[:_MOST_NAMED])}{more}"
