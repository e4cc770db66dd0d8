"""Reads what the conditions in an ApplicationSet's Go templates ask about a cluster."""

import re
from collections.abc import Mapping
from typing import Final

from fieldlock.gitops.generators.sets.described_clusters import ANNOTATION, LABEL, Comparisons
from fieldlock.model.values import Json, texts_in

_CONDITION: Final = re.compile(
    r"\{\{(?=[^}]*\b(?:if|with|range|eq|ne|ternary|has\w+|contains|regexMatch)\b)"
    r"(?=[^}]*(?:\bmetadata\b|[ (]\$?\.(?:name|nameNormalized|server|project)\b))([^}]*)"
)
_PARAMETER: Final = re.compile(
    r"""(?:index|hasKey)\s+\$?\.(metadata\.(?:labels|annotations))\s+"([^"]+)"|"""
    r"""\$?\.(metadata\.(?:labels|annotations)\.\w+|name|server|project)(?:Normalized)?\b"""
)
_TEXT: Final = re.compile(r'"([^"\\]*)"')
# What is left of a simple condition once each parameter is a P and each text a T.
_SIMPLE: Final = re.compile(r"(?:[-\s()]|if|else|with|and|or|not|P|(?:eq|ne)[\s(]+(?:P[\s)]+T(?:\s+T)*|T[\s(]+P))*")
_COMPARISON: Final = re.compile(r"\b(?:eq|ne)\b")
_ASSIGNMENT: Final = re.compile(r"\{\{-?\s*(\$\w+)\s*:?=([^}]*?)-?\}\}")
_ALIAS: Final = re.compile(r"\$?(\.values\.\w+)|\$\w+")


def conditions_in(spec: Json) -> tuple[Comparisons, frozenset[str]]:
    """What they compare a cluster with, and the templates that ask for more than equality or presence."""
    templates = [(path, text) for path, text in texts_in(spec) if "{{" in text]
    values = {f".values.{path[-1]}": _as_expression(text) for path, text in templates if path[-2:-1] == ("values",)}
    comparisons, others = Comparisons(), set()
    for _, written in templates:
        template = _spelt_out(written, values)
        template = _spelt_out(template, dict(_ASSIGNMENT.findall(template)))
        for condition in _CONDITION.findall(template):
            rest = _PARAMETER.sub("P", condition)
            if not _SIMPLE.fullmatch(_TEXT.sub("T", rest)):
                others.add(template)
                continue
            found = _PARAMETER.findall(condition)
            asks_if_set = len(found) > len(_COMPARISON.findall(rest))
            for section, key, parameter in found:
                name = parameter or f"{section}.{key}"
                unset = None if name.startswith((LABEL, ANNOTATION)) else ""
                comparisons.add(name, [*_TEXT.findall(rest), *([unset] if asks_if_set else [])])
    return comparisons, frozenset(others)


def _as_expression(template: str) -> str:
    inner = template.removeprefix("{{").removesuffix("}}")
    return f"print {re.sub('[{}]', ' ', template)}" if re.search("[{}]", inner) else inner.strip("-")


def _spelt_out(template: str, aliases: Mapping[str, str]) -> str:
    """With each of these values or variables replaced by the expression that it stands for."""

    def expression(found: re.Match[str]) -> str:
        return f"({aliases[name].strip()})" if (name := found[1] or found[0]) in aliases else found[0]

    return _ALIAS.sub(expression, template) if aliases else template
