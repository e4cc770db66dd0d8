"""Label selectors, node selectors, and the metadata of templates."""

from collections.abc import Iterator, Mapping

from fieldlock.kube.builtin.checks import each
from fieldlock.kube.field_errors import FieldError, below
from fieldlock.kube.formats import DNS_SUBDOMAIN, LABEL_VALUE
from fieldlock.kube.metadata import annotation_errors, label_errors
from fieldlock.model.values import JsonObject


def check_template_metadata(template: JsonObject) -> list[FieldError]:
    metadata = template.get("metadata", {})
    labels = label_errors(metadata.get("labels", {}), ("labels",))
    return below(("metadata",), [*labels, *annotation_errors(metadata.get("annotations", {}), ("annotations",))])


def selects(selector: JsonObject, labels: Mapping[str, str]) -> bool:
    if not selector.get("matchLabels", {}).items() <= labels.items():
        return False
    for requirement in selector.get("matchExpressions", ()):
        key, operator = requirement.get("key", ""), requirement.get("operator")
        found = labels.get(key) in requirement.get("values", ()) if operator in ("In", "NotIn") else key in labels
        if found != (operator in ("In", "Exists")):
            return False
    return True


def check_node_selector_term(term: JsonObject) -> Iterator[FieldError]:
    for index, requirement in enumerate(term.get("matchFields", ())):
        values = requirement.get("values", ())
        by_name = requirement.get("key") == "metadata.name" and requirement.get("operator") in ("In", "NotIn")
        if not by_name or len(values) != 1 or not DNS_SUBDOMAIN.accepts(values[0]):
            yield FieldError(("matchFields", index), "must compare metadata.name with one node name, by In or NotIn")


def check_claim_template_metadata(template: JsonObject) -> Iterator[FieldError]:
    yield from check_template_metadata(template)
    for key in template.get("metadata", ()):
        if key not in ("labels", "annotations"):
            yield FieldError(("metadata", key), "cannot be set in this template")


def check_required_values(selector: JsonObject) -> Iterator[FieldError]:
    for path, term in each(selector, "nodeSelectorTerms"):
        for place, requirement in each(term, "matchExpressions"):
            if not all(map(LABEL_VALUE.accepts, requirement.get("values", ()))):
                yield LABEL_VALUE.error((*path, *place, "values"))


def matches_and_mismatches(term: JsonObject) -> bool:
    return not set(term.get("matchLabelKeys", ())).isdisjoint(term["mismatchLabelKeys"])
