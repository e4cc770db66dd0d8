"""The generated facts and the written rules of a kind, joined type by type on first use."""

from functools import cached_property

from fieldlock.kube.builtin.checks import TypeRules, Types
from fieldlock.kube.builtin.facts import Facts, FieldFacts
from fieldlock.kube.formats import among
from fieldlock.model.paths import FieldPath

_NO_RULES = TypeRules()
_PYTHON_TYPES: dict[str, type] = {"string": str, "boolean": bool}


class Node:
    """One place in a kind's schema. It is also the Shape that apply follows."""

    def __init__(self, schema: "Schema", facts: FieldFacts, *, in_collection: bool = False) -> None:
        self._schema = schema
        self.in_collection = in_collection
        self.facts = facts
        self.pointer = facts.pointer
        self.atomic = facts.atomic
        self.list_keys = facts.keys
        self.python_type = _PYTHON_TYPES.get(facts.type)
        """Set where having this type is all that decoding asks of a value."""
        self.element: Node | None = None
        if facts.type[0] in "[{":
            self.form = "list" if facts.type[0] == "[" else "map"
            self.element = Node(schema, FieldFacts(facts.type[2:], pointer=True), in_collection=True)
        else:
            self.form = "struct" if "." in facts.type else facts.type

    @cached_property
    def struct(self) -> "StructType":
        return self._schema.struct(self.facts.type)

    def member(self, key: str) -> "Node | None":
        if self.form == "struct":
            return self.struct.fields.get(key)
        return self.element if self.form == "map" else None

    def item(self) -> "Node | None":
        return self.element if self.form == "list" else None

    def key_default(self, key: str) -> object:
        field = self.element.member(key) if self.element else None
        return field.facts.key_default if field else None

    def at(self, path: FieldPath) -> "Node | None":
        node: Node | None = self
        for step in path:
            if node is not None:
                node = node.item() if isinstance(step, int) else node.member(step)
        return node


class StructType:
    __slots__ = ("defaults", "embedded", "fields", "formats", "required", "rules")

    def __init__(self, schema: "Schema", fields: dict[str, FieldFacts], rules: TypeRules) -> None:
        self.rules = rules
        self.fields = {key: Node(schema, facts) for key, facts in fields.items()}
        for key in rules.keeps_empty:
            self.fields[key].pointer = True
        self.defaults = tuple((key, facts.default) for key, facts in fields.items() if facts.default is not None)
        self.required = tuple(key for key, facts in fields.items() if facts.required)
        self.embedded = tuple(key for key, node in self.fields.items() if node.form == "struct" and not node.pointer)
        """Structs that are there even when left out, with their defaults and required fields."""
        self.formats = {key: among(*facts.enum) for key, facts in fields.items() if facts.enum} | dict(rules.formats)


class Schema:
    def __init__(self, facts: Facts, types: Types, root: str) -> None:
        self._facts = facts
        self._types = types
        self._structs: dict[str, StructType] = {}
        self.root = Node(self, FieldFacts(root, pointer=True))

    def struct(self, name: str) -> StructType:
        struct = self._structs.get(name)
        if struct is None:
            rules = self._types.get(name) or self._types.get(name.rpartition(".")[2], _NO_RULES)
            struct = self._structs[name] = StructType(self, self._facts.fields_of(name), rules)
        return struct
