"""Semantic versions: `semver('v1.33', true).isLessThan(semver('1.34.0'))`."""

import re

from semver import Version

from fieldlock.cel.errors import CelEvaluationError
from fieldlock.cel.functions import function, method
from fieldlock.cel.values import MAX_UINT, Opaque
from fieldlock.model.ordered import parse_version

_THREE_NUMBERS = re.compile(r"[0-9]+\.[0-9]+\.[0-9]")


class Semver(Opaque, frozen=True):
    type_name = "kubernetes.Semver"
    version: Version
    text: str

    def identity(self) -> Version:
        return self.version

    def to_json(self) -> str:
        return self.text


def _read(text: str, normalize: bool) -> Semver | None:
    if normalize:
        parts = [_without_leading_zeros(part) for part in text.removeprefix("v").split(".", 2)]
        if len(parts) < 3 and ("+" in parts[-1] or "-" in parts[-1]):
            return None
        text = ".".join([*parts, "0", "0"][:3])
    version = parse_version(text) if _THREE_NUMBERS.match(text) else None
    return (
        Semver(version, text)
        if version is not None and max(version.major, version.minor, version.patch) <= MAX_UINT
        else None
    )


def _without_leading_zeros(part: str) -> str:
    if len(part) < 2:
        return part
    stripped = part.lstrip("0")
    return stripped if stripped[:1].isdigit() else f"0{stripped}"


@function("semver", str)
@function("semver", str, bool)
def _semver(text: str, normalize: bool = False) -> Semver:
    if (version := _read(text, normalize)) is None:
        raise CelEvaluationError("the string is not a semantic version")
    return version


@function("isSemver", str)
@function("isSemver", str, bool)
def _is_semver(text: str, normalize: bool = False) -> bool:
    return _read(text, normalize) is not None


method("major", Semver)(lambda semver: semver.version.major)
method("minor", Semver)(lambda semver: semver.version.minor)
method("patch", Semver)(lambda semver: semver.version.patch)
method("isLessThan", Semver, Semver)(lambda left, right: left.version < right.version)
method("isGreaterThan", Semver, Semver)(lambda left, right: left.version > right.version)
method("compareTo", Semver, Semver)(lambda left, right: left.version.compare(right.version))
