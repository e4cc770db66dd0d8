"""Runs a kind's rules on its template kind, which holds the same spec under `spec.template.spec`."""

from collections.abc import Iterable

from msgspec.structs import replace

from fieldlock.model.findings import Finding
from fieldlock.model.paths import FieldPath, Pattern
from fieldlock.model.rules import Change, KindRules
from fieldlock.model.values import JsonObject, value_at, with_value

TEMPLATE_SPEC: FieldPath = ("spec", "template", "spec")


def in_template(pattern: Pattern) -> Pattern:
    return (*TEMPLATE_SPEC, *pattern[1:]) if pattern[:1] == ("spec",) else pattern


def for_template(rules: KindRules) -> KindRules:
    view = _TemplateView(rules)
    sensitive = tuple(map(in_template, rules.sensitive))
    return replace(rules, rules=(view,), defaulters=(view.with_defaults,), sensitive=sensitive, loses=None)


class _TemplateView:
    def __init__(self, rules: KindRules) -> None:
        self._rules = rules

    def check(self, change: Change) -> Iterable[Finding]:
        old, new = (None if side is None else _unwrapped(side) for side in (change.old, change.new))
        inner = Change(old, new, change.context)
        for rule in self._rules.rules:
            for finding in rule.check(inner):
                yield replace(finding, path=in_template(finding.path))

    def with_defaults(self, template: JsonObject) -> JsonObject:
        obj = _unwrapped(template)
        for defaulter in self._rules.defaulters:
            obj = defaulter(obj)
        wrapped: JsonObject = with_value({**obj, "spec": template.get("spec")}, TEMPLATE_SPEC, obj["spec"])
        return wrapped


def _unwrapped(template: JsonObject) -> JsonObject:
    return {**template, "spec": value_at(template, TEMPLATE_SPEC, {})}
