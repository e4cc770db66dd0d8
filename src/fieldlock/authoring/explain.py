"""What is known about a kind's fields: which are locked or derived, by what, and what a change leads to."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec import UNSET

from fieldlock.authoring.explain_schemas import ExplainedSchemas
from fieldlock.embedded.embedding import embeddings_in
from fieldlock.engine.resources import Resources, regular_plural
from fieldlock.kube.builtin.catalog import builtin_kinds, is_builtin, kinds_served_by, locks_of
from fieldlock.kube.crd import locks as crd_locks
from fieldlock.kube.crd.source import CustomKinds
from fieldlock.model.errors import InputError, nearest_name
from fieldlock.model.findings import Enforcer
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import Items, PathSyntaxError, Pattern, format_path, parse_derived_path, parse_pattern
from fieldlock.model.rules import Operation
from fieldlock.model.values import JsonObject, describe
from fieldlock.packs.load import pack_folders
from fieldlock.policy.comparisons import LOCK_RULES
from fieldlock.policy.compiled import CompiledPolicy
from fieldlock.policy.format import Check, Default, Field
from fieldlock.policy.policy import Policy, PythonCheck
from fieldlock.policy.policy_set import SCHEMAS_PACK, PolicySet
from fieldlock.policy.rules import AllowedValues, CelCheck, Lock
from fieldlock.policy.value_checks import ValueCheck

_ENFORCERS: dict[Enforcer, str] = {
    "crd": "the API server refuses the change, by a rule of the CRD",
    "webhook422": "the operator's webhook refuses the change",
    "webhook403": "the operator's webhook refuses the change",
    "webhookImmutable": "the operator's webhook refuses the change",
    "webhookPlain": "the operator's webhook refuses the change",
    "controller": "the change is stored, and the operator does not apply it",
    "cloud": "the change is stored, and the cloud resource does not follow",
}


class Fact(NamedTuple):
    """One thing that holds for one field."""

    place: Pattern
    leads_to: str
    """An action, `warning`, `default`, `derived` or `off`."""
    statement: str
    source: str
    details: tuple[str, ...] = ()
    hint: str | None = None


class Explainer:
    """Answers `fieldlock explain` from the policies, the built-in kinds, the CRDs and the catalogue."""

    def __init__(self, policies: PolicySet, crds: Iterable[JsonObject], kubernetes_version: str) -> None:
        crds = list(crds)
        self._policies = policies
        self._custom = CustomKinds(crds, kubernetes_version)
        self._schemas = ExplainedSchemas(policies)
        self._resources = Resources(crds)
        self._version = kubernetes_version

    def covered(self) -> dict[str, list[GroupKind]]:
        """The known kinds, under what knows them. The cloud families have too many; see `families`."""
        return self._outside_catalogue() | {f"pack {SCHEMAS_PACK}": self._schemas.kinds}

    def families(self) -> dict[str, list[GroupKind]]:
        return {f"pack {family.name}": kinds for family in self._policies.families if (kinds := [*family.kinds()])}

    def resolve(self, text: str) -> tuple[list[GroupKind], Pattern]:
        """Reads `KIND[.GROUP][.PATH]`, where KIND may be in any case, or the plural."""
        name, _, rest = text.partition(".")
        own = (kind for policy in self._policies.own for kind in policy.kinds)
        near = self._named(name, dict.fromkeys((*builtin_kinds(), *self._custom.kinds, *own)))
        # Operators reuse names such as Service, which means theirs only with their group.
        if near and rest.partition(".")[0] in ("", "spec", "metadata"):
            named = near
        elif not (named := self._named(name, self._known)):
            nearest = nearest_name(name, sorted({kind.kind for kind in self._known}))
            advice = f"; did you mean {nearest!r}?" if nearest else ""
            raise InputError(f"no kind is named {name!r} (a custom one needs --crds or --policy){advice}")
        grouped = [kind for kind in named if kind.group and f"{rest}.".startswith(f"{kind.group}.")]
        if kind := max(grouped, key=lambda kind: len(kind.group), default=None):
            named, rest = [kind], rest[len(kind.group) + 1 :]
        elif near:
            named = near
        try:
            return named, parse_pattern(rest) if rest else ()
        except PathSyntaxError as error:
            raise InputError(str(error)) from None

    def notes(self, kind: GroupKind, below: Pattern = ()) -> list[str]:
        """Sentences on where the kind's rules come from, and on what deleting an object destroys."""
        notes = [] if is_builtin(kind) or kind in self._custom.kinds else self._schemas.notes(kind, below)
        for policy in self._policies.policies_for(kind):
            if policy.spec.upstream:
                notes.append(f"Rules: {policy.source}.")
            if policy.spec.deletion_loses and not below and not policy.is_template(kind):
                notes.append(f"Deleting it can destroy {policy.spec.deletion_loses}.")
        return list(dict.fromkeys(notes))

    def _outside_catalogue(self) -> dict[str, list[GroupKind]]:
        sources = {f"Kubernetes {self._version}": kinds_served_by(self._version)}
        for policy in self._policies.policies:
            name = f"pack {policy.pack}" if policy.pack else f"policy {policy.name}"
            sources.setdefault(name, []).extend(policy.kinds)
        sources["CRDs"] = sorted(self._custom.kinds)
        return {name: list(dict.fromkeys(kinds)) for name, kinds in sources.items() if kinds}

    @cached_property
    def _known(self) -> list[GroupKind]:
        of_families = (kind for kinds in self.families().values() for kind in kinds)
        own = (*builtin_kinds(), *self._custom.kinds, *self._policies.kinds)
        return list(dict.fromkeys((*own, *self._schemas.kinds, *of_families)))

    def _named(self, name: str, kinds: Iterable[GroupKind]) -> list[GroupKind]:
        def plural(kind: GroupKind) -> str | None:
            # Looking up each of the catalogue's would take long, and nearly all are regular.
            return self._resources.of(kind).name if kind in given else regular_plural(kind.kind)

        given = {*self._custom.kinds, *(kind for folder in pack_folders() for kind in folder.kinds)}
        return [kind for kind in kinds if name.lower() in (kind.kind.lower(), plural(kind))]

    def facts(self, kind: GroupKind, below: Pattern = ()) -> list[Fact]:
        """The facts about the field `below`, about the fields in it, and about those that it is in."""
        facts = [*self._of_server(kind)]
        for compiled in self._policies.compiled_for(kind):
            facts += (fact._replace(place=compiled.policy.place_in(kind, fact.place)) for fact in _of_policy(compiled))
        facts += self._of_embedded(kind)
        wanted = _field_names(below)
        related = [fact for fact in facts if all(map(str.__eq__, _field_names(fact.place), wanted))]
        return sorted(related, key=lambda fact: (format_path(fact.place), fact.leads_to == "default"))

    def _of_embedded(self, kind: GroupKind) -> Iterator[Fact]:
        """What is derived inside this owner, and what owners derive in this kind."""
        for embedding in embeddings_in(self._policies):
            for step in embedding.steps:
                target = step.entry.target
                if target is None or not step.entry.path:
                    continue
                inside = parse_derived_path(step.entry.path)
                verb = "defaults to" if getattr(step.entry, "rule", None) == "default" else "comes from"
                details = _conditions(step.policy.spec.when, step.entry.when)
                when = ", only at creation" if getattr(step.entry, "create_only", False) else ""
                fact = Fact(inside, "derived", f"{verb} {step.source}{when}", step.rule, details, step.entry.hint)
                if kind == embedding.kind:
                    place = (*embedding.path, Items(), *inside)
                    yield fact._replace(place=place, details=(f"in the embedded {target.kind}", *details))
                elif kind == (target.group, target.kind):
                    yield fact._replace(details=(f"where {embedding.kind.kind} embeds it", *details))
            if kind == embedding.kind and embedding.kinds:
                kinds = ", ".join(sorted(embedded.kind for embedded in embedding.kinds))
                statement = "each entry is held to the locks of its own kind, and dropping one deletes its object"
                source = f"{embedding.policies[0].name}/embedded"
                yield Fact(embedding.path, "reject", statement, source, (f"explain these too: {kinds}",))

    def _of_server(self, kind: GroupKind) -> Iterator[Fact]:
        if is_builtin(kind):
            for lock in locks_of(kind, self._version) or ():
                details = (f"except {', '.join(lock.allows)}",) if lock.allows else ()
                yield Fact(parse_pattern(lock.path), lock.action, lock.statement, "Kubernetes", details, lock.remedy)
        elif schema := self._custom.schema_of(kind):
            for rule in crd_locks.locks_of(schema):
                statement = rule.message or ("cannot change" if rule.is_plain else "its changes are restricted")
                details = (f"rule on {format_path(rule.rule_on) or 'the object'}: {rule.rule}",)
                yield Fact(rule.field, "replace", statement, "the CRD", details)
        else:
            yield from (Fact(*each) for each in self._schemas.locks(kind))


def _field_names(pattern: Pattern) -> list[str]:
    return [step for step in pattern if not isinstance(step, Items | int)]


def _of_policy(compiled: CompiledPolicy) -> Iterator[Fact]:
    policy = compiled.policy
    yield from (_of_default(policy, default.entry) for default in compiled.defaults)
    # Fields that are turned off are shown too, since an override can turn them on.
    for field in policy.spec.fields:
        if not field.kinds or compiled.kind.kind in field.kinds:
            yield from _of_field(policy, field)
    checks: list[CelCheck | ValueCheck] = [*compiled.checks, *compiled.value_checks]
    for check in checks:
        action = "invalid" if Operation.CREATE in check.operations else check.on_change
        yield _fact(policy, check.entry, action, check.message, f"checked on {' and '.join(sorted(check.operations))}")
    for entry in (check.entry for check in compiled.python_checks):
        on = () if policy.of_family else (f"checked on {' and '.join(entry.operations)}",)
        yield _fact(policy, entry, entry.on_change or "reject", entry.message or "is checked in Python", *on)


def _of_default(policy: Policy, default: Default) -> Fact:
    value = describe(default.value) if default.expression is None else _one_line(default.expression)
    statement = f"{'is set' if default.over == 'anything' else 'defaults'} to {value}"
    return Fact(parse_pattern(default.path), "default", statement, policy.rule_id(default), _conditions(default.when))


def _of_field(policy: Policy, field: Field) -> Iterator[Fact]:
    if field.rule != "mutable":
        details = [] if field.comparisons == ("exact",) else [f"compared as {', '.join(field.comparisons)}"]
        if field.refuse:
            ends = ("anything" if end is UNSET else describe(end) for end in (field.refuse.from_, field.refuse.to))
            details.append("refuses {} -> {}".format(*ends))
        if field.filled:
            details.append(f"where the old manifest leaves it to {field.filled.by}, a change cannot be judged")
        lock, statement = Lock(policy, field), field.message or LOCK_RULES[field.rule].summary
        yield _fact(policy, field, lock.on_change, statement, *details)._replace(hint=lock.hint)
    if field.enum is not None and field.enabled:
        enum = AllowedValues(policy, field)
        yield Fact(enum.pattern, "invalid", enum.message, enum.id)


def _fact(policy: Policy, entry: Field | Check | PythonCheck, action: str, statement: str, *details: str) -> Fact:
    if not policy.of_family:
        details += _conditions(policy.spec.when, entry.when)
    if policy.spec.upstream and (enforcer := _ENFORCERS.get(entry.enforced_by or policy.spec.enforced_by)):
        details += (enforcer,)
    if entry.versions:
        details += (f"in {', '.join(entry.versions)}",)
    if exempt := [name for by in (policy.spec.exempt, entry.exempt) for name in (*by.users, *by.groups)]:
        details += (f"except for {', '.join(exempt)}",)
    leads_to = "off" if not entry.enabled else "warning" if entry.severity == "warning" else action
    source = ", from ".join(map(str, filter(None, (policy.rule_id(entry), policy.spec.upstream))))
    return Fact(parse_pattern(entry.path), leads_to, statement, source, details, entry.hint)


def _conditions(*sources: str | None) -> tuple[str, ...]:
    return tuple(f"when {_one_line(source)}" for source in sources if source)


def _one_line(source: str) -> str:
    return " ".join(source.split())
