"""The rules of the kinds that some CustomResourceDefinitions define."""

from collections.abc import Iterable

from fieldlock.kube.builtin.source import NotServed
from fieldlock.kube.crd.definition import CrdDefinition
from fieldlock.kube.crd.fault import VERSION
from fieldlock.kube.crd.rule import CustomResourceRule
from fieldlock.kube.crd.schema import Schema
from fieldlock.kube.metadata import MetadataRule
from fieldlock.kube.releases import minor_of
from fieldlock.model.objects import GroupKind, text_at
from fieldlock.model.rules import KindRules
from fieldlock.model.values import JsonObject


class CustomKinds:
    """A RuleSource for the kinds of these CRDs.

    Of two CRDs for one kind, the later is used. Nothing of a schema is read until an object needs it.
    """

    def __init__(self, crds: Iterable[JsonObject], kubernetes_version: str) -> None:
        definitions = (CrdDefinition(crd) for crd in crds if not text_at(crd, ("apiVersion",)).endswith("/v1beta1"))
        self._definitions = {definition.kind: definition for definition in definitions if definition.versions}
        self._minor = minor_of(kubernetes_version)

    @property
    def kinds(self) -> list[GroupKind]:
        return list(self._definitions)

    def schema_of(self, kind: GroupKind, version: str | None = None) -> Schema | None:
        """The root schema of a version, by default of the one that is stored."""
        if (definition := self._definitions.get(kind)) is None:
            return None
        found = definition.storage if version is None else definition.versions.get(version)
        return found.schema if found else None

    def versions_of(self, kind: GroupKind) -> list[str]:
        """The served ones."""
        definition = self._definitions.get(kind)
        return [name for name, version in definition.versions.items() if version.served] if definition else []

    def rules_for(self, kind: GroupKind, version: str) -> KindRules | None:
        if (definition := self._definitions.get(kind)) is None:
            return None
        served = definition.versions.get(version)
        if served is None or not served.served:
            others = " or ".join(self.versions_of(kind))
            hint = f"use {others}" if others else None
            refusal = NotServed(f"the CRD does not serve the version {version}", hint, rule=VERSION)
            return KindRules(
                rules=(refusal,), checked_by=("crd",), namespaced=definition.namespaced, judges_unchanged=True
            )
        rule = CustomResourceRule(definition, served, self._minor)
        return KindRules(
            rules=(MetadataRule(namespaced=definition.namespaced), rule),
            checked_by=("crd",),
            defaulters=(lambda obj: definition.defaulted(obj, served),),
            shape=served.schema,
            namespaced=definition.namespaced,
            carry_over=rule.keep_status if served.has_status else None,
            # The server validates an apply that changes nothing, and the CRD may be what changed.
            judges_unchanged=True,
        )
