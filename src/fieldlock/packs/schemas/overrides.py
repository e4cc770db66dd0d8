"""What the overrides that name `pack: schemas` do to a kind and to its findings."""

from collections.abc import Iterable

from msgspec.structs import replace

from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action, Finding, Severity
from fieldlock.model.objects import GroupKind
from fieldlock.model.paths import PathSyntaxError, covers, format_path, parse_pattern
from fieldlock.packs.schemas.tables import KindTable, all_kinds
from fieldlock.policy.format import Override
from fieldlock.policy.overrides import kind_names, unknown_name
from fieldlock.policy.policy import Policy
from fieldlock.policy.policy_set import SCHEMAS_PACK, PolicySet


class KindOverrides:
    """The overrides that apply to one kind. Of two that disagree, the later wins."""

    def __init__(self, overrides: Iterable[Override], kind: GroupKind, table: KindTable) -> None:
        self._chosen = [each for each in overrides if _chooses(each, kind, table)]
        switches = (each.enabled for each in reversed(self._chosen) if each.rule is None and each.enabled is not None)
        self.is_on = next(switches, True)

    def applied_to(self, finding: Finding) -> Finding | None:
        """None if its path is turned off."""
        is_on = True
        for override in self._chosen:
            if override.rule is not None and not covers(parse_pattern(override.rule), finding.path):
                continue
            if override.rule is not None and override.enabled is not None:
                is_on = override.enabled
            if override.severity:
                finding = replace(finding, severity=Severity(override.severity), refused_if=None)
            if override.on_change == "reject" and finding.action is Action.REPLACE:
                finding = replace(finding, action=Action.REJECT, on_update=Action.REPLACE)
        return finding if is_on else None


def checked_overrides(policies: PolicySet) -> list[Override]:
    return [_checked(author, index) for author, index in policies.overrides_of(SCHEMAS_PACK)]


def _checked(author: Policy, index: int) -> Override:
    """Raises InputError if it names nothing. Its path is not looked up, since it may be of a field that we lack."""
    override, kinds = author.spec.overrides[index], all_kinds()
    projects = {table.project for table in kinds.values()}
    if override.upstream is not None and override.upstream not in projects:
        raise unknown_name(author, index, "upstream", override.upstream, projects)
    chosen = [kind for kind, table in kinds.items() if override.upstream in (None, table.project)]
    names = kind_names(chosen)
    if override.kind is not None and override.kind not in names:
        raise unknown_name(author, index, "kind", override.kind, names)
    at = ("spec", "overrides", index)
    try:
        if override.rule is not None:
            parse_pattern(override.rule)
    except PathSyntaxError as error:
        raise InputError(f"{format_path(at)}.rule: {error}", author.origin.locate((*at, "rule"))) from None
    if override.exempt or override.params or override.waivable is not None:
        cause = f"{format_path(at)}: the pack {override.pack!r} takes only 'enabled', 'severity' and 'onChange'"
        raise InputError(cause, author.origin.locate(at))
    return override


def _chooses(override: Override, kind: GroupKind, table: KindTable) -> bool:
    return override.upstream in (None, table.project) and override.kind in (None, kind.kind, str(kind))
