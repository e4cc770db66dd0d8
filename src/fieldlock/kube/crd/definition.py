"""One CustomResourceDefinition: its versions, and how an object passes between them."""

from functools import cached_property

from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.crd.stored import pruned, with_defaults
from fieldlock.model.objects import GroupKind, name_of, text_at, version_of
from fieldlock.model.values import JsonObject, value_at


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
        self.kind = GroupKind(text_at(crd, ("spec", "group")), text_at(crd, ("spec", "names", "kind")))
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
