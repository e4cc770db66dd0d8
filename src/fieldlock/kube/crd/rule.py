"""The server's checks of one custom resource, in its order."""

from collections.abc import Iterator

from fieldlock.kube.crd.constraints import Constraints, embedded_faults
from fieldlock.kube.crd.definition import CrdDefinition, CrdVersion, refused_nulls
from fieldlock.kube.crd.fault import UNEVALUATED, VERSION, CrdFault
from fieldlock.kube.crd.ratchet import Ratchet
from fieldlock.kube.crd.structure import explaining_emptied, structure_faults
from fieldlock.kube.crd.validations import rule_faults, rule_inputs
from fieldlock.kube.field_errors import UNDECLARED
from fieldlock.model.findings import Finding
from fieldlock.model.lookup import LookupFailed, NothingToAsk, find_named
from fieldlock.model.objects import CRD, is_stored, name_of, text_at, version_of
from fieldlock.model.paths import FieldPath
from fieldlock.model.rules import Change, Context
from fieldlock.model.values import ABSENT, JsonObject, differences, value_at, with_value

_PREEXISTING = "the old object has this too, so the way it is applied must let it through"


class CustomResourceRule:
    """Judges the objects of one served version of one CRD."""

    def __init__(self, definition: CrdDefinition, version: CrdVersion, kubernetes_minor: int) -> None:
        self._definition = definition
        self._version = version
        self._minor = kubernetes_minor

    def check(self, change: Change) -> list[Finding]:
        if change.new is None:
            return []
        # Two checks can find the same fault, such as a wrong type.
        faults: dict[object, CrdFault] = {}
        for fault in self._faults(change.old, change.new, change.context):
            faults.setdefault((fault.path, fault.message), fault)
        return [fault.finding() for fault in faults.values()]

    def keep_status(self, stored: JsonObject, updated: JsonObject) -> JsonObject:
        """The server ignores an applied status, unless it is too malformed to be merged: that is left for `check`."""
        status = {"status": updated.get("status")}
        if any(not fault.is_warning for fault in structure_faults(status, self._version.schema)):
            return updated
        kept: JsonObject = with_value(updated, ("status",), stored.get("status", ABSENT))
        return kept

    def _faults(self, old: JsonObject | None, new: JsonObject, context: Context) -> Iterator[CrdFault]:
        schema = self._version.schema
        has_old_status = old is not None and old.get("status") == new.get("status")
        structure = list(structure_faults(self._without_status(new) if has_old_status else new, schema))
        if structure and old is not None:
            structure = self._excusing_preexisting(structure, old, context)
        yield from (fault._replace(undecodable=True) for fault in structure)
        for fault in structure:
            if fault.message.startswith(UNDECLARED):
                new = with_value(new, fault.path, ABSENT)
        if old is not None:
            yield from self._unconvertible(old, new)
        old, new = (None, _named(self._without_status(new))) if old is None else self._as_validated(old, new)

        doubt = self._doubt_about(old)
        if old is not None:
            old = {**old, "apiVersion": new.get("apiVersion")}

        ratchet = Ratchet(old, new, schema)
        reported = {fault.path for fault in structure}
        found = [*Constraints(ratchet, self._minor).faults(new, schema), *embedded_faults(new, schema)]
        found = [fault for fault in found if fault.path not in reported and not self._is_in_status(fault.path, old)]
        found += self._scale_faults(new)
        yield from (explaining_emptied(fault, old) for fault in found)

        if subjects := [it for it in rule_inputs(old, new, schema) if not self._is_in_status(it.path, old)]:
            has_errors = any(not fault.is_warning for fault in (*structure, *found))
            if doubt:
                message = f"the CRD's rules about change could not be evaluated exactly: {doubt}"
                yield CrdFault(("apiVersion",), message, rule=UNEVALUATED, is_warning=True)
            for subject in subjects:
                yield from rule_faults(subject, ratchet, has_errors, doubt)

    def _without_status(self, obj: JsonObject) -> JsonObject:
        return {key: obj[key] for key in obj if key != "status"} if self._version.has_status else obj

    def _is_in_status(self, path: FieldPath, old: JsonObject | None) -> bool:
        return old is not None and self._version.has_status and path[:1] == ("status",)

    def _excusing_preexisting(self, faults: list[CrdFault], old: JsonObject, context: Context) -> list[CrdFault]:
        """Helm and client-side apply drop an unknown field. If it was unknown before, that is how this is applied."""
        if is_stored(old):
            # What the new manifest leaves out is carried over from here, so the fault may not be the manifest's.
            version: CrdVersion | None = self._version
        else:
            version = self._definition_before(context).versions.get(version_of(old))
        preexisting = {fault[:2] for fault in structure_faults(old, version.schema)} if version else set()
        return [fault.as_warning(_PREEXISTING) if fault[:2] in preexisting else fault for fault in faults]

    def _definition_before(self, context: Context) -> CrdDefinition:
        try:
            crd = find_named(context.related_before, CRD, None, self._definition.name)
        except (LookupFailed, NothingToAsk):
            crd = None
        return self._definition if crd is None else CrdDefinition(crd)

    def _as_validated(self, old: JsonObject, new: JsonObject) -> tuple[JsonObject, JsonObject]:
        """The old object as it comes out of storage, and the new one with what it inherits from that."""
        definition = self._definition
        stored = definition.read_back(old, self._version)
        if stored == old:
            return stored, new
        # Server-side apply would have refused these, so the object is applied in a way that drops them.
        for path in refused_nulls(old, self._version.schema):
            if value_at(new, path) is ABSENT:
                new = with_value(new, path, ABSENT)
        if definition.storage not in (None, self._version):
            for path, before, after in differences(old, stored):
                if before is ABSENT and value_at(new, path) is ABSENT and value_at(new, path[:-1]) is not ABSENT:
                    new = with_value(new, path, after)
        return stored, new

    def _unconvertible(self, old: JsonObject, new: JsonObject) -> Iterator[CrdFault]:
        """To see what the applier gave up, apply takes the object back to the version that was last applied."""
        previous = self._definition.versions.get(version_of(old))
        if previous is None or previous is self._version or self._definition.converts_by_webhook or is_stored(old):
            return
        for fault in structure_faults(new, previous.schema):
            _, schema = self._version.schema.reach(fault.path)
            is_default = schema.keywords.default is not None and schema.keywords.default == value_at(new, fault.path)
            if fault.message == UNDECLARED and not (is_default and value_at(old, fault.path) is ABSENT):
                yield CrdFault(
                    fault.path,
                    f"is not in {previous.name}, so server-side apply cannot set it while moving from that version",
                    hint=f"move to {self._version.name} in one change, and set the field in the next",
                    rule=VERSION,
                    undecodable=True,
                )

    def _scale_faults(self, new: JsonObject) -> Iterator[CrdFault]:
        path = self._version.replicas_path
        replicas = value_at(new, path) if path else ABSENT
        if path and replicas is not ABSENT and not (type(replicas) is int and 0 <= replicas < 2**31):
            message = "must be a 32-bit integer and not negative, as the scale subresource reads it"
            yield CrdFault(path, message, replicas)

    def _doubt_about(self, old: JsonObject | None) -> str | None:
        if old is None or version_of(old) == self._version.name or not self._definition.converts_by_webhook:
            return None
        return f"a webhook converts the object from {version_of(old)} to {self._version.name}, and was not run"


def _named(obj: JsonObject) -> JsonObject:
    """The server makes a name from `generateName` before it validates."""
    prefix = text_at(obj, ("metadata", "generateName"))
    return with_value(obj, ("metadata", "name"), f"{prefix[:58]}xxxxx") if prefix and not name_of(obj) else obj
