"""A label selector, for labels that may not be known."""

from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import field

from fieldlock.gitops.generators.specs import PartialSpec


class Requirement(PartialSpec, frozen=True):
    """One entry of `matchExpressions`."""

    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()

    @property
    def deciding_values(self) -> tuple[str | None, ...]:
        """Those for which it gives another answer than for any other text. None stands for a label that is not set."""
        return self.values if self.operator.endswith("In") else (None,)

    def holds_for(self, value: str | None) -> bool:
        is_there = value in self.values if self.operator.endswith("In") else value is not None
        return is_there == (self.operator in ("In", "Exists"))

    def __str__(self) -> str:
        sign = {"In": "=", "NotIn": "!=", "Exists": "", "DoesNotExist": " unset"}[self.operator]
        return f"{self.key}{sign}{'|'.join(sorted(self.values))}"


class LabelSelector(PartialSpec, frozen=True):
    match_labels: dict[str, str] = field(default_factory=dict)
    match_expressions: tuple[Requirement, ...] = ()

    @property
    def requirements(self) -> list[Requirement]:
        return [
            *(Requirement(key=k, operator="In", values=(v,)) for k, v in self.match_labels.items()),
            *self.match_expressions,
        ]

    @property
    def fixed_labels(self) -> dict[str, str]:
        """Those that everything which it selects has."""
        return {
            each.key: each.values[0] for each in self.requirements if each.operator == "In" and len(each.values) == 1
        }

    def selects(
        self, labels: Mapping[str, str | None], is_unknown: Callable[[str], bool] = lambda key: False
    ) -> bool | None:
        """None if the answer rests on a label that is not known."""
        answers = [None if is_unknown(each.key) else each.holds_for(labels.get(each.key)) for each in self.requirements]
        return False if False in answers else None if None in answers else True

    def __str__(self) -> str:
        return ",".join(sorted(map(str, self.requirements)))
