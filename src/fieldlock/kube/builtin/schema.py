"""The generated facts and the written rules of a kind, joined type by type on first use."""

from functools import cached_property

from fieldlock.kube.builtin.catalog import FieldFacts, facts_for
from fieldlock.kube.builtin.checks import check_from, default_from, format_from
from fieldlock.kube.builtin.rule_files import TypeRules
from fieldlock.kube.formats import among
from fieldlock.kube.releases import gated_fields
from fieldlock.model.paths import FieldPath, parse_pattern

_PYTHON_TYPES: dict[str, type] = {"string": str, "boolean": bool}


class FieldSchema:
    """One place in a kind's schema. It is also the Shape that apply follows."""

    def __init__(self, schema: "KindSchema", facts: FieldFacts, *, in_collection: bool = False) -> None:
        self._schema = schema
        self.in_collection = in_collection
        self.facts = facts
        self.pointer = facts.pointer
        self.atomic = facts.atomic
        self.list_keys = facts.keys
        self.python_type = _PYTHON_TYPES.get(facts.type)
        """Set where having this type is all that decoding asks of a value."""
        self.element: FieldSchema | None = None
        if facts.type[0] in "[{":
            self.form = "list" if facts.type[0] == "[" else "map"
            self.element = FieldSchema(schema, FieldFacts(facts.type[2:], pointer=True), in_collection=True)
        else:
            self.form = "struct" if "." in facts.type else facts.type

    @cached_property
    def struct(self) -> "StructType":
        return self._schema.struct(self.facts.type)

    def member(self, key: str) -> "FieldSchema | None":
        if self.form == "struct":
            return self.struct.fields.get(key)
        return self.element if self.form == "map" else None

    def item(self) -> "FieldSchema | None":
        return self.element if self.form == "list" else None

    def key_default(self, key: str) -> object:
        field = self.element.member(key) if self.element else None
        return field.facts.key_default if field else None

    def at(self, path: FieldPath) -> "FieldSchema | None":
        node: FieldSchema | None = self
        for step in path:
            if node is not None:
                node = node.item() if isinstance(step, int) else node.member(step)
        return node


class StructType:
    """A type with named fields, such as `Container`, in one release."""

    def __init__(
        self, schema: "KindSchema", fields: dict[str, FieldFacts], rules: TypeRules, gated: tuple[str, ...]
    ) -> None:
        self.fields = {key: FieldSchema(schema, facts) for key, facts in fields.items()}
        for key in rules.keeps_empty:
            self.fields[key].pointer = True
        self.gated = tuple(key for key in gated if key in fields)
        self.dropped = tuple((parse_pattern(spec.path), spec.keeps) for spec in rules.dropped)
        self.fills = tuple(map(default_from, rules.defaults))
        """These add the defaults that depend on other fields, before the constant ones are added."""
        self.defaults = tuple((key, facts.default) for key, facts in fields.items() if facts.default is not None)
        self.required = tuple(key for key, facts in fields.items() if facts.required)
        self.embedded = tuple(key for key, node in self.fields.items() if node.form == "struct" and not node.pointer)
        """Structs that are there even when left out, with their defaults and required fields."""
        enums = {key: among(*facts.enum) for key, facts in fields.items() if facts.enum}
        self.formats = enums | {key: format_from(spec) for key, spec in rules.formats.items()}
        self.checks = tuple(map(check_from, rules.checks))


class KindSchema:
    """The types of one kind in one release. `root` names the kind's own type."""

    def __init__(self, minor: int, types: dict[str, TypeRules], root: str) -> None:
        self._minor = minor
        self._types = types
        self._structs: dict[str, StructType] = {}
        self.root = FieldSchema(self, FieldFacts(root, pointer=True))

    def struct(self, name: str) -> StructType:
        if name not in self._structs:
            short_name = name.rpartition(".")[2]
            fields = facts_for(self._minor).fields_of(name)
            rules = self._types.get(name) or self._types.get(short_name, TypeRules())
            self._structs[name] = StructType(self, fields, rules, gated_fields(short_name, self._minor))
        return self._structs[name]
