"""ECK lets a list of claim templates change in one way only: a request for storage may grow."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding
from fieldlock.model.lookup import Query
from fieldlock.model.objects import GroupKind, name_of, namespace_of
from fieldlock.model.ordered import parse_quantity
from fieldlock.model.paths import parse_pattern
from fieldlock.model.rules import Change
from fieldlock.model.values import Difference, differences
from fieldlock.policy.comparisons import ValueComparison
from fieldlock.policy.places import changed_places

_AUTOSCALER = GroupKind("autoscaling.k8s.elastic.co", "ElasticsearchAutoscaler")
_OF_NODE_SETS = parse_pattern("spec.nodeSets[name].volumeClaimTemplates")
_OF_LOGSTASH = parse_pattern("spec.volumeClaimTemplates")
_COMPARISON = ValueComparison(("quantity", "emptyIsAbsent"))


def keep_node_set_claims(change: Change) -> Iterator[Finding]:
    """The claims of a cluster that has an autoscaler are left to that."""
    changed = list(changed_places(_OF_NODE_SETS, change.old, change.new))
    scales_it = ((("spec", "elasticsearchRef", "name"), name_of(change.subject)),)
    if changed and not change.context.related.find(Query(_AUTOSCALER, namespace_of(change.subject), scales_it)):
        yield from (finding for templates in changed for finding in _findings(templates))


def keep_logstash_claims(change: Change) -> Iterator[Finding]:
    for templates in changed_places(_OF_LOGSTASH, change.old, change.new):
        yield from _findings(templates)


def _findings(templates: Difference) -> Iterator[Finding]:
    for path, old, new in differences(templates.old, templates.new, templates.path, equal=_COMPARISON.equal):
        before, after = parse_quantity(old), parse_quantity(new)
        if path[-2:] != ("requests", "storage"):
            message = "a claim template cannot be added, removed or changed, except to ask for more storage"
            yield Finding(path=path, rule="", message=message, old=old, new=new)
        elif before is not None and after is not None and after < before:
            yield Finding(path=path, rule="", message="cannot be lowered", old=old, new=new)
