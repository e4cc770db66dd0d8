"""An ApplicationSet's two template syntaxes. Go templates take nested parameters, and the older syntax flat texts."""

import re
from typing import Final, NamedTuple, Self

from fieldlock.gitops.generators.sets.argocd_spec import ApplicationSetSpec
from fieldlock.gitops.generators.sets.dialects import ARGOCD
from fieldlock.gotemplate.dialect import TextMap
from fieldlock.gotemplate.errors import TemplateError
from fieldlock.model.errors import InputError
from fieldlock.model.values import Json, JsonObject, leaves_in, with_texts

_TAG: Final = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)


class TemplateSyntax(NamedTuple):
    is_go: bool
    missing_key: str = ""

    @classmethod
    def of(cls, spec: ApplicationSetSpec) -> Self:
        return cls(spec.go_template, "".join(spec.go_template_options[-1:]).partition("=")[2])

    def text(self, template: str, parameters: JsonObject) -> str:
        if "{{" not in template:
            return template
        if self.is_go:
            return _go_render(template, parameters, self.missing_key)

        def value(tag: re.Match[str]) -> str:
            found = parameters.get(tag[1].strip())
            return found if isinstance(found, str) else tag[0]

        if "{{" in _TAG.sub("", template) and _TAG.search(template):
            raise TemplateError("a {{ is not closed")
        return _TAG.sub(value, template)

    def filled(self, template: Json, parameters: JsonObject) -> Json:
        """Each text and key is a template of its own."""
        return with_texts(template, lambda text: self.text(text, parameters)) if parameters else template

    def early(self, template: str, parameters: JsonObject) -> str:
        """One of the `values` of a matrix's second child. If it needs that child's own parameters, it is left."""
        try:
            return self._replace(missing_key="error").text(template, parameters)
        except TemplateError:
            return template

    def with_values(self, parameters: JsonObject, values: dict[str, str]) -> JsonObject:
        filled = TextMap({key: self.text(template, parameters) for key, template in values.items()})
        return {**parameters, **self.shaped({"values": filled})} if values else parameters

    def shaped(self, parameters: JsonObject) -> JsonObject:
        return parameters if self.is_go else flattened(parameters)

    def overridden(self, base: JsonObject, override: JsonObject) -> JsonObject:
        return _merged(base, override) if self.is_go else {**base, **override}

    def paired(self, first: JsonObject, second: JsonObject) -> JsonObject:
        """One cell of a matrix."""
        if self.is_go:
            return _merged(second, first)
        first, second = ({key: _printed(value) for key, value in each.items()} for each in (first, second))
        if key := next((key for key in first if second.get(key, first[key]) != first[key]), None):
            raise InputError(f"both children of a matrix give the parameter {key}, with different values")
        return {**first, **second}


def flattened(parameters: JsonObject) -> dict[str, str]:
    return {".".join(map(str, path)): _printed(leaf) for path, leaf in leaves_in(parameters)}


def _printed(value: Json) -> str:
    """Go's `%v`, for a value that was read as JSON."""
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) < 1_000_000):
        return str(value).lower()
    return value if isinstance(value, str) else _go_render('{{ printf "%v" .value }}', {"value": value}, "")


def _merged(base: JsonObject, override: JsonObject) -> JsonObject:
    merged = type(base)(base)
    for key, value in override.items():
        are_maps = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if are_maps else value
    return merged


def _go_render(template: str, parameters: JsonObject, missing_key: str) -> str:
    from fieldlock.gotemplate.template import render  # The engine is slow to load.

    return render(template, parameters, strict=missing_key == "error", zero=missing_key == "zero", dialect=ARGOCD)
