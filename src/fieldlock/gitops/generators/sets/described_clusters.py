"""The clusters that a set describes by name or label, where nothing shows which clusters there are."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product, starmap
from typing import Final, NamedTuple, Self, TypeAlias

from fieldlock.gitops.generators.sets.label_selector import LabelSelector, Requirement

TYPE_LABEL: Final = "argocd.argoproj.io/secret-type"
LABEL: Final = "metadata.labels."
ANNOTATION: Final = "metadata.annotations."
ANOTHER: Final = "\0"
"""A value that is none of those which the set names."""
Values: TypeAlias = Mapping[str, str | None]
"""Parameters of a cluster, such as `name` or `metadata.labels.env`. None stands for one that is not set."""


class AssumedCluster(NamedTuple):
    """The only cluster of one expansion. It takes the place of the unknown cluster of a selector."""

    selector: str
    values: Values
    shown: Collection[str] = ()
    """The parameters that templates see. The other values only decide which cluster generators select it."""

    @property
    def labels(self) -> Values:
        return {key.removeprefix(LABEL): value for key, value in self.values.items() if key.startswith(LABEL)}


class Comparisons:
    """The values that a set compares the parameters of one unknown cluster with."""

    def __init__(self) -> None:
        self.values: dict[str, set[str | None]] = {}
        self.shown: set[str] = set()
        """Those that something other than the selector of a cluster generator asks for."""

    def add(self, parameter: str, values: Collection[str | None], *, is_shown: bool = True) -> None:
        self.values.setdefault(parameter, {ANOTHER}).update(values)
        self.shown.update([parameter] if is_shown else ())

    def add_labels(self, requirements: Collection[Requirement]) -> None:
        for each in requirements:
            if each.key != TYPE_LABEL:  # Every cluster has the same.
                self.add(LABEL + each.key, each.deciding_values, is_shown=False)

    def joined(self, other: "Comparisons") -> Self:
        joined = type(self)()
        for each in (self, other):
            for parameter, values in each.values.items():
                joined.add(parameter, values, is_shown=parameter in each.shown)
        return joined

    def combinations(self) -> Iterator[Values]:
        """One cluster for each way in which the comparisons can come out."""
        parameters = sorted(self.values)
        for values in product(*(sorted(self.values[each], key=str) for each in parameters)):
            yield dict(zip(parameters, values, strict=True))

    def describe(self, values: Values) -> bool:
        """Whether the set names all that is particular to a cluster."""
        return all(value in self.values.get(key, (None, ANOTHER)) for key, value in values.items())

    def text_for(self, clusters: Sequence[Values]) -> str:
        """Such as `env=prod or env=test`, for clusters that the set treats alike."""
        named = [{key: value for key, value in each.items() if value != ANOTHER} for each in clusters]
        plainest = [each for each in named if not any(other.items() < each.items() for other in named)]
        unlike = [key for key in self.values if all(each[key] == ANOTHER for each in clusters)]
        # That a value is none of those that are named goes without saying, unless there is nothing else to say.
        said = {key: ANOTHER for key in unlike if None in self.values[key] or not all(plainest)}
        return " or ".join(",".join(starmap(self._text_of, sorted((each | said).items()))) for each in plainest)

    def _text_of(self, parameter: str, value: str | None) -> str:
        name = parameter.removeprefix(LABEL).replace(ANNOTATION, "annotation ")
        if value != ANOTHER:
            return f"{name} unset" if value is None else f"{name}={value}"
        others = sorted(each for each in self.values[parameter] if each and each != ANOTHER)
        return f"{name}!={'|'.join(others)}" if others else f"{name} set"


def changed_requirements(old: LabelSelector, new: LabelSelector) -> set[Requirement]:
    return set(old.requirements) ^ set(new.requirements)
