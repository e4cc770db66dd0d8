"""Finds what is wrong with a policy before it is used: paths, expressions and keys that make no sense together."""

from collections.abc import Callable, Iterable
from typing import NoReturn

from msgspec import UNSET

from fieldlock.cel.errors import CelCompileError
from fieldlock.model.errors import InputError, nearest_name, suggest
from fieldlock.model.paths import (
    FieldPath,
    Items,
    PathSyntaxError,
    Pattern,
    format_path,
    parse_derived_path,
    parse_path,
    parse_pattern,
)
from fieldlock.policy.comparisons import ORDERED
from fieldlock.policy.expressions import DELETION_VARIABLES, RELATED_VARIABLES, RULE_VARIABLES, Expression
from fieldlock.policy.format import Check, Default, Derive, Embedded, Field, Match, Override, Related
from fieldlock.policy.policy import Policy, variables_of
from fieldlock.policy.value_checks import VALUE_VARIABLES

_USUAL_ROOTS = ("spec", "metadata", "status")
# Keeping one of these whole would feed the controller's own records back into what it applies, without end.
WRITTEN_BY_CONTROLLER = (("metadata",), *(("metadata", key) for key in ("labels", "annotations", "ownerReferences")))
CANNOT_BE_KEPT = "the controller writes here too, so only a single label or annotation can be derived only at creation"
METADATA_FIELDS = (
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "managedFields"),
    *("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
)
_WITHOUT_OLD_OBJECT = tuple(name for name in RULE_VARIABLES if name != "oldObject")


def validate(policy: Policy) -> None:
    """Raises InputError at the first mistake in a policy."""
    _Validator(policy).run()


class _Validator:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._spec = policy.spec

    def run(self) -> None:
        spec = self._spec
        self._match(spec.match)
        self.expression(("spec", "when"), spec.when, _WITHOUT_OLD_OBJECT)
        self.expression(("spec", "deletionLosesWhen"), spec.deletion_loses_when, DELETION_VARIABLES)
        if spec.deletion_loses_when and not spec.deletion_loses:
            self.fail(("spec", "deletionLosesWhen"), "this goes with 'deletionLoses'")
        for index, path in enumerate(spec.sensitive):
            self.path(("spec", "sensitive", index), path)
        for name, related in spec.related.items():
            self._related(("spec", "related", name), related)
        if spec.embedded:
            self._embedded(("spec", "embedded"), spec.embedded)
        for at, entry in self._policy.written_entries():
            self._entry(at, entry)
        for index, override in enumerate(spec.overrides):
            self._override(("spec", "overrides", index), override)

    def fail(self, at: FieldPath, cause: str) -> NoReturn:
        raise InputError(f"{format_path(at)}: {cause}", self._policy.origin.locate(at))

    def path(self, at: FieldPath, text: str, parse: Callable[[str], Pattern] = parse_pattern) -> None:
        try:
            pattern = parse(text)
        except PathSyntaxError as error:
            self.fail(at, str(error))
        root = pattern[0]
        if not isinstance(root, str):
            self.fail(at, f"the path {text!r} must start with a field, such as spec")
        if root in ("object", "oldObject", "self", "$"):
            self.fail(at, f"a path starts inside the object; did you mean {format_path(pattern[1:])!r}?")
        if root not in _USUAL_ROOTS and (meant := _misspelt_root(root)):
            self.fail(at, f"no object has a field {root!r}; did you mean {format_path((meant, *pattern[1:]))!r}?")
        self._metadata_path(at, pattern)

    def _metadata_path(self, at: FieldPath, pattern: Pattern) -> None:
        """Metadata has the same form in every kind, so a path that would lock nothing shows without a schema."""
        match pattern:
            case ("metadata", str(name), *_) if name not in METADATA_FIELDS:
                self.fail(at, f"metadata has no field {name!r}; {suggest(name, METADATA_FIELDS)}")
            case ("metadata", "labels" | "annotations", Items(keys=(key, *_)), *_):
                self.fail(at, f"this is a map, not a list; did you mean {format_path((*pattern[:2], key))!r}?")
            case ("metadata", "labels" | "annotations", _, _, *_):
                key = ".".join(map(str, pattern[2:]))
                self.fail(at, f"a key with dots needs quoting; did you mean {format_path((*pattern[:2], key))!r}?")

    def expression(self, at: FieldPath, source: str | None, variables: tuple[str, ...] = RULE_VARIABLES) -> None:
        if source is None:
            return
        try:
            reads = Expression(source, variables).program.reads
        except CelCompileError as error:
            self.fail(at, f"the CEL does not compile: {error}")
        for variable, declared in (("params", self._spec.params), ("related", self._spec.related)):
            for name in (str(path[0]) for path in reads.get(variable, ()) if path):
                if name not in declared:
                    self.fail(at, f"{variable}.{name} is not declared in spec.{variable}; {suggest(name, declared)}")

    def _match(self, match: Match | None) -> None:
        spec = self._spec
        if match is None:
            about_a_kind = spec.fields or spec.checks or spec.defaults or spec.sensitive or spec.derive or spec.embedded
            if about_a_kind or not spec.overrides:
                self.fail(("spec",), "the key 'match' is missing")
            return
        self._kind(("spec", "match"), match.group, match.kind)
        self._versions(("spec", "match", "versions"), match.versions)

    def _versions(self, at: FieldPath, versions: Iterable[str]) -> None:
        for version in versions:
            if "/" in version:
                self.fail(at, f"give the version without its group; did you mean {version.rpartition('/')[2]!r}?")

    def _kind(self, at: FieldPath, group: str, kind: str) -> None:
        if "/" in group or group in ("v1", "core"):
            meant = group.rpartition("/")[0]
            self.fail((*at, "group"), f"give the group without a version; did you mean {meant!r}?")
        # Zalando's operator spells its kind in lower case.
        if not kind[:1].isupper() and (group, kind) != ("acid.zalan.do", "postgresql"):
            self.fail((*at, "kind"), "give the kind as objects spell it, with a capital, as in Database")

    def _related(self, at: FieldPath, related: Related) -> None:
        if related.namespace is not None and related.all_namespaces:
            self.fail(at, "give either 'namespace' or 'allNamespaces'")
        self.expression((*at, "name"), related.name, RELATED_VARIABLES)
        self.expression((*at, "namespace"), related.namespace, RELATED_VARIABLES)
        for path, source in related.where.items():
            self.path((*at, "where", path), path, parse_path)
            self.expression((*at, "where", path), source, RELATED_VARIABLES)

    def _entry(self, at: FieldPath, entry: Default | Field | Check | Derive) -> None:
        self.expression((*at, "when"), entry.when, variables_of(entry))
        self._versions((*at, "versions"), entry.versions)
        matched = [kind.kind for kind in self._policy.kinds]
        for name in entry.kinds:
            if name not in matched:
                self.fail((*at, "kinds"), f"the policy does not match {name!r}; {suggest(name, matched)}")
        if isinstance(entry, Derive):
            self._derive(at, entry)
        else:
            is_one_place = isinstance(entry, Check) and not entry.each
            self.path((*at, "path"), entry.path, parse_path if is_one_place else parse_pattern)
        if isinstance(entry, Default | Derive) and (entry.value is UNSET) == (entry.expression is None):
            self.fail(at, "give either 'value' or 'expression'")
        if isinstance(entry, Field):
            self._field(at, entry)
        elif isinstance(entry, Check):
            self._check(at, entry)
        else:
            self.expression((*at, "expression"), entry.expression, variables_of(entry))

    def _check(self, at: FieldPath, check: Check) -> None:
        if bool(check.expression) == bool(check.each):
            self.fail(at, "give either 'expression' or 'each'")
        if check.each and (check.message_expression or check.on_change):
            self.fail(at, "'messageExpression' and 'onChange' go with 'expression', not with 'each'")
        self.expression((*at, "expression"), check.expression or None)
        self.expression((*at, "each"), check.each or None, VALUE_VARIABLES)
        self.expression((*at, "messageExpression"), check.message_expression)

    def _field(self, at: FieldPath, field: Field) -> None:
        comparisons = set(field.comparisons)
        if len(comparisons & set(ORDERED)) > 1 or comparisons >= {"unordered", "set"}:
            self.fail((*at, "compare"), "these comparisons exclude each other")
        if field.rule == "noDecrease" and comparisons - {*ORDERED, "exact", "emptyIsAbsent", "zeroIsAbsent"}:
            self.fail((*at, "compare"), "noDecrease compares numbers, or with quantity, duration or semver")
        if field.refuse is not None and field.rule != "oneWay":
            self.fail((*at, "refuse"), "this goes with 'rule: oneWay'")
        if field.refuse is not None and field.refuse.from_ is UNSET and field.refuse.to is UNSET:
            self.fail((*at, "refuse"), "give 'from', 'to' or both")
        if field.enum == ():
            self.fail((*at, "enum"), "an empty enum would allow no value")

    def _embedded(self, at: FieldPath, embedded: Embedded) -> None:
        if embedded.path is not None:
            self.path((*at, "path"), embedded.path, parse_path)
        for index, kind in enumerate(embedded.kinds):
            self._kind((*at, "kinds", index), kind.group, kind.kind)
            self.expression((*at, "kinds", index, "readyWhen"), kind.ready_when, ("object",))

    def _derive(self, at: FieldPath, derive: Derive) -> None:
        self._kind((*at, "target"), derive.target.group, derive.target.kind)
        self.path((*at, "path"), derive.path, parse_derived_path)
        path = parse_derived_path(derive.path)
        if derive.create_only and path == ("metadata", "name"):
            self.fail((*at, "createOnly"), "the name is what finds the existing object, so it is always derived")
        if derive.create_only and path in WRITTEN_BY_CONTROLLER:
            self.fail((*at, "createOnly"), CANNOT_BE_KEPT)
        if path in (("apiVersion",), ("kind",), ("metadata",), ("metadata", "namespace")):
            self.fail((*at, "path"), "this cannot be derived: the entry gives its kind, and the owner its namespace")
        if derive.on_change is not None:
            self.fail((*at, "onChange"), "a conflict always rejects; 'onChange' belongs to fields and checks")

    def _override(self, at: FieldPath, override: Override) -> None:
        if (override.pack is None) == (override.policy is None):
            self.fail(at, "give either 'pack' or 'policy'")
        if override.pack is None and (override.upstream or override.kind):
            self.fail(at, "'upstream' and 'kind' choose among the policies of a pack, and go with 'pack'")
        if override.rule is not None and (override.params or override.waivable is not None):
            self.fail((*at, "rule"), "'params' and 'waivable' belong to a whole policy, not to one rule")
        changes = (override.enabled, override.severity, override.on_change, override.exempt, override.waivable)
        if all(change is None for change in changes) and not override.params:
            self.fail(at, "this changes nothing; give enabled, severity, onChange, exempt, waivable or params")


def _misspelt_root(root: str) -> str | None:
    """Kinds may have any top-level field, so only a typo of one letter counts as a mistake."""
    meant = nearest_name(root, _USUAL_ROOTS)
    if meant is None or root == "specs":
        return None
    is_typo = len(set(root.lower()) ^ set(meant)) <= 1 and abs(len(root) - len(meant)) <= 1
    return meant if is_typo else None
