"""One CustomResourceDefinition: its versions, and the defaulting and pruning that an object gets in each."""

from collections.abc import Iterator
from functools import cached_property

from fieldlock.kube.crd.schema import Schema
from fieldlock.model.objects import kind_defined_by, name_of, text_at, version_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject, value_at

# Most members are of these types, and skipping them saves a call for each.
_KEPT_AS_THEY_ARE = frozenset({str, int, bool})


class CrdVersion:
    """One entry of a CRD's `spec.versions`."""

    def __init__(self, written: JsonObject) -> None:
        self._written = written
        self.name = text_at(written, ("name",))
        self.served = written.get("served") is True
        self.is_storage = written.get("storage") is True
        self.has_status = isinstance(value_at(written, ("subresources", "status")), dict)
        """Whether status is a subresource, which applying the object leaves alone."""
        replicas = text_at(written, ("subresources", "scale", "specReplicasPath"))
        self.replicas_path = tuple(replicas.removeprefix(".").split(".")) if replicas else None

    @cached_property
    def schema(self) -> Schema:
        anything = {"x-kubernetes-preserve-unknown-fields": True}
        return Schema(value_at(self._written, ("schema", "openAPIV3Schema"), anything), is_root=True)


class CrdDefinition:
    """Takes whatever it is given: whether the CRD itself is valid is for the built-in rules to say."""

    def __init__(self, crd: JsonObject) -> None:
        self.crd = crd
        self.name = name_of(crd)
        self.kind = kind_defined_by(crd)
        self.namespaced = text_at(crd, ("spec", "scope")) != "Cluster"
        self.converts_by_webhook = text_at(crd, ("spec", "conversion", "strategy")) == "Webhook"
        written = value_at(crd, ("spec", "versions"))
        versions = [CrdVersion(one) for one in written if isinstance(one, dict)] if isinstance(written, list) else []
        self.versions = {version.name: version for version in versions}
        self.storage = next((version for version in versions if version.is_storage), None)

    def defaulted(self, obj: JsonObject, wanted: CrdVersion) -> JsonObject:
        """With its own version's defaults. Only an old object can be of another version, and it is converted."""
        own = self.versions.get(version_of(obj))
        result: JsonObject = with_defaults(obj, own.schema if own else None)
        return result if own is wanted else self.read_back(result, wanted)

    def read_back(self, obj: JsonObject, wanted: CrdVersion) -> JsonObject:
        """What is left of an object once it has been stored, and read in the version `wanted`."""
        if self.storage and self.storage is not wanted and not self.converts_by_webhook:
            obj = with_defaults(pruned(obj, self.storage.schema), self.storage.schema)
        elif self.storage is wanted:
            obj = with_defaults(obj, wanted.schema)
        result: JsonObject = pruned(obj, wanted.schema)
        return result


def with_defaults(value: Json, schema: Schema | None, drop_nulls: bool = False) -> Json:
    """A null gives way to a default unless it is allowed. Whole numbers become integers, as they do on the wire.

    With `drop_nulls`, a field that is still null goes if its schema refuses that.
    """
    if isinstance(value, dict):
        # The last operand restores the written values, and the first keeps them ahead of the defaults.
        defaults = schema and schema.defaults
        members = {**value, **defaults, **value} if defaults else {**value}
        refused: tuple[str, ...] = ()
        for key, member in members.items():
            if type(member) not in _KEPT_AS_THEY_ARE:
                below = schema and schema.member(key)
                members[key] = member = with_defaults(member, below, drop_nulls)
                if member is None and drop_nulls and below and below.refuses_null:
                    refused += (key,)
        for key in refused:
            del members[key]
        return members
    if isinstance(value, list):
        items = None if schema is None else schema.item()
        return [item if type(item) in _KEPT_AS_THEY_ARE else with_defaults(item, items, drop_nulls) for item in value]
    if value is None and schema is not None and schema.keywords.default is not None and not schema.keywords.nullable:
        return with_defaults(schema.keywords.default, schema, drop_nulls)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def pruned(value: Json, schema: Schema | None, keep_unknown: bool = False) -> Json:
    """The value less the fields that its schema does not declare, and the nulls that it does not allow."""
    keep_unknown = keep_unknown or (schema is not None and schema.keywords.preserve_unknown_fields)
    if schema is None and keep_unknown:
        return value
    if isinstance(value, list):
        return [pruned(item, schema and schema.item(), keep_unknown) for item in value]
    if not isinstance(value, dict):
        return value
    if schema is None:
        return {}
    kept = {}
    for key, member in value.items():
        if (below := schema.member(key)) is not None:
            if member is not None or below.keywords.nullable:
                kept[key] = pruned(member, below)
        elif keep_unknown or schema.keywords.additional_properties is True:
            kept[key] = pruned(member, None, keep_unknown)
    return kept


def refused_nulls(value: Json, schema: Schema | None, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The fields that are null and may not be."""
    if schema is not None and isinstance(value, dict):
        for key, member in value.items():
            if type(member) in _KEPT_AS_THEY_ARE:
                continue
            below = schema.member(key)
            if member is None and below is not None and not below.keywords.nullable:
                yield (*path, key)
            yield from refused_nulls(member, below, (*path, key))
    elif schema is not None and isinstance(value, list):
        for index, item in enumerate(value):
            yield from refused_nulls(item, schema.item(), (*path, index))
