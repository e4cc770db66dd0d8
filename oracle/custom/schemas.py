"""Random CRDs."""

from string import Template

from fieldlock.cel.access import escape
from oracle.custom import idioms
from oracle.custom.scalars import FORMATTED, SCALARS
from oracle.custom.values import Values

RULES = "x-kubernetes-validations"
_NAMES = ["zone", "tier", "size", "mode", "ref", "net", "disk", "user", "x-y", "a.b/c", "namespace", "if", "a__b"]
_KEY_FIELDS = ("word", "port", "choice")
_CONSTRAINTS = (RULES, "enum", "pattern", "minimum", "maximum", "minLength", "minItems", "minProperties", "oneOf")


class Schemas:
    def __init__(self, random):
        self._random = random

    def crd(self, group):
        """Half have a second version that differs, through which an object can come to break the first's rules."""
        chance, root = self._random.random, self._root()
        schemas = {"v1": root} if chance() < 0.5 else {"v1": root, "v1beta1": self.loosened(root)}
        storage = self._random.choice(list(schemas))
        subresources = {"status": {}} if chance() < 0.6 else {}
        versions = [
            {"name": name, "served": True, "storage": name == storage, "subresources": subresources}
            | {"schema": {"openAPIV3Schema": schema}}
            for name, schema in schemas.items()
        ]
        scope = "Namespaced" if chance() < 0.8 else "Cluster"
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"widgets.{group}"},
            "spec": {"group": group, "scope": scope, "names": {"plural": "widgets", "kind": "Widget"}}
            | {"versions": versions},
        }

    def loosened(self, schema):
        """An earlier form of a schema: fewer constraints and defaults, and now and then a field since removed."""
        chance = self._random.random
        looser = {key: value for key, value in schema.items() if key not in _CONSTRAINTS or chance() < 0.3}
        if "items" in schema:
            looser["items"] = self.loosened(schema["items"])
        if "additionalProperties" in schema:
            looser["additionalProperties"] = self.loosened(schema["additionalProperties"])
        if "properties" in schema:
            looser["properties"] = {key: self.loosened(member) for key, member in schema["properties"].items()}
            for key, member in looser["properties"].items():
                if key not in ("id", "proto") and chance() < 0.3:
                    member.pop("default", None)
            if chance() < 0.15:
                looser["properties"]["legacy"] = self._scalar(False, "word")
        return looser

    def _root(self):
        spec = self._object(0, True, self._random.randint(4, 7))
        status = {"type": "object", "properties": {"phase": self._scalar(True, "choice")}}
        root = {"type": "object", "properties": {"spec": spec, "status": status}}
        self._add_rules(root, idioms.ROOT, True, 0.25, spec["properties"])
        return root

    def _field(self, depth, paired):
        """`paired` says whether an old value can be found here, as a transition rule demands."""
        roll = self._random.random()
        if depth >= 2 or roll < 0.52:
            schema = self._scalar(paired)
        elif roll < 0.64:
            schema = self._object(depth + 1, paired, self._random.randint(2, 3))
        elif roll < 0.75:
            schema = self._scalar_list(paired)
        elif roll < 0.86:
            schema = self._object_list(depth + 1, paired)
        elif roll < 0.94:
            schema = self._map(depth + 1, paired)
        else:
            schema = self._free_form()
        if "type" in schema or "anyOf" in schema:
            self._add_rules(schema, idioms.ANY_VALUE, paired, 0.2)
            self._add_rules(schema, idioms.ANY_VALUE_WITH_OPTIONAL_OLD, paired, 0.05, optionalOldSelf=True)
        if self._random.random() < 0.1:
            schema["nullable"] = True
        if self._random.random() < 0.2:
            self._add_default(schema)
        return schema

    def _scalar(self, paired, name=None):
        name = name or self._random.choice(list(FORMATTED if self._random.random() < 0.12 else SCALARS))
        field = (SCALARS | FORMATTED)[name]
        schema = {**field.schema, "description": name}
        self._add_rules(schema, field.rules, paired, 0.55)
        return schema

    def _object(self, depth, paired, count):
        random = self._random
        names = random.sample(_NAMES, count)
        schema = {"type": "object", "properties": {name: self._field(depth, paired) for name in names}}
        if random.random() < 0.25:
            schema["required"] = names[:1]
        extras = [
            {"x-kubernetes-map-type": "atomic"},
            {"x-kubernetes-preserve-unknown-fields": True},
            {"minProperties": 1},
            {random.choice(("oneOf", "anyOf")): [{"required": [name]} for name in names[-2:]]},
            {"not": {"required": names[-2:]}},
        ]
        for extra in extras:
            if random.random() < 0.06:
                schema |= extra
        self._add_rules(schema, idioms.OBJECT, paired, 0.5, names)
        self._add_rules(schema, idioms.OBJECT_WITH_OPTIONAL_OLD, paired, 0.08, names, optionalOldSelf=True)
        return schema

    def _scalar_list(self, paired):
        items = self._scalar(False, self._random.choice(("word", "count", "choice", "address", "ratio", "duration")))
        schema = {"type": "array", "maxItems": 4, "items": items}
        schema |= self._random.choice(({}, {"minItems": 1}, *[{"x-kubernetes-list-type": "set"}] * 2))
        self._add_rules(schema, idioms.ANY_LIST + idioms.SCALAR_LIST, paired, 0.6)
        return schema

    def _object_list(self, depth, paired):
        keyed = self._random.random() < 0.7
        items = self._object(depth, paired and keyed, 2)
        names = list(items["properties"])
        items["properties"]["id"] = self._scalar(False, self._random.choice(_KEY_FIELDS))
        items["required"] = [*items.get("required", ()), "id"]
        schema = {"type": "array", "maxItems": 4, "items": items}
        if keyed:
            schema |= {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]}
            if self._random.random() < 0.3:
                items["properties"]["proto"] = {"type": "string", "enum": ["TCP", "UDP"], "default": "TCP"}
                schema["x-kubernetes-list-map-keys"].append("proto")
        self._add_rules(schema, idioms.ANY_LIST + idioms.OBJECT_LIST, paired, 0.5, names)
        return schema

    def _map(self, depth, paired):
        schema = {"type": "object", "maxProperties": 3, "additionalProperties": self._field(depth, paired)}
        if self._random.random() < 0.2:
            schema["x-kubernetes-map-type"] = "atomic"
        if "type" in schema["additionalProperties"]:
            self._add_rules(schema, idioms.MAP, paired, 0.5)
        return schema

    def _free_form(self):
        preserved = {"x-kubernetes-preserve-unknown-fields": True}
        embedded = {"type": "object", "x-kubernetes-embedded-resource": True, **preserved}
        return self._random.choice(({"type": "object", **preserved}, {"type": "object"}, embedded))

    def _add_default(self, schema):
        """The server checks a default against the rules, so it goes only where it is easy to make a good one."""
        rules = [rule["rule"] for rule in schema.get(RULES, ())]
        if not set(rules) <= {*idioms.ANY_VALUE, "self >= oldSelf", "!oldSelf || self"}:
            return
        if schema.get("description") in ("word", "choice", "count", "switch", "quantity"):
            schema["default"] = Values(self._random).good(schema)
        elif schema.get("type") == "array" and "minItems" not in schema:
            schema["default"] = []
        elif schema.get("type") == "object" and set(schema) <= {"type", "properties", "additionalProperties", RULES}:
            schema["default"] = {}

    def _add_rules(self, schema, choices, paired, likelihood, names=("", ""), **options):
        random = self._random
        choices = [rule for rule in choices if paired or "oldSelf" not in rule]
        if not choices or random.random() >= likelihood:
            return
        first, second = random.sample(list(names), 2)
        rule = {"rule": Template(random.choice(choices)).safe_substitute(a=escape(first), b=escape(second), k="id")}
        extras = [{"message": "is fixed"}, {"reason": "FieldValueForbidden"}, {"messageExpression": "'no ' + 'way'"}]
        if first in schema.get("properties", ()):
            extras.append({"fieldPath": f"['{first}']"})
        for extra in extras:
            if random.random() < 0.2:
                rule |= extra
        schema.setdefault(RULES, []).append(rule | options)
