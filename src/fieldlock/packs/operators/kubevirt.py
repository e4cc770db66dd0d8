"""A VirtualMachine's dataVolumeTemplates. In Python, because a path cannot pair items by `metadata.name`."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import name_of
from fieldlock.model.rules import Change
from fieldlock.model.values import differences, maps_at
from fieldlock.policy.comparisons import ValueComparison

_TEMPLATES = ("spec", "dataVolumeTemplates")
_COMPARISON = ValueComparison(("quantity",))


def find_unapplied_templates(change: Change) -> Iterator[Finding]:
    before = {name_of(template): template.get("spec") for template in maps_at(change.old, _TEMPLATES)}
    for index, template in enumerate(maps_at(change.new, _TEMPLATES)):
        spec = template.get("spec")
        was, at = before.get(name_of(template), spec), (*_TEMPLATES, index, "spec")
        for path, old, new in () if was == spec else differences(was, spec, at, equal=_COMPARISON.equal):
            message = "the DataVolume already exists, and KubeVirt does not update it"
            yield Finding(path=path, rule="", message=message, severity=Severity.WARNING, old=old, new=new)
