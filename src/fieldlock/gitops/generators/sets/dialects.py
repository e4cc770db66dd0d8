"""The Go templates of Argo CD and of the Flux Operator, and the functions that those tools add to Sprig's."""

import re
import unicodedata
from typing import Final

from fieldlock.documents.read import read_documents
from fieldlock.gitops.generators.sets.go_yaml import as_go_yaml
from fieldlock.gotemplate.dialect import Dialect
from fieldlock.gotemplate.errors import UnknownOutputError
from fieldlock.model.errors import InputError
from fieldlock.model.values import Json

_SPELT_OUT: Final = str.maketrans({"&": "and", "@": "at", '"': "", "'": "", "\u2019": ""})


def normalized(name: str) -> str:
    """Argo CD's way to make a DNS name of any text."""
    return re.sub(r"[^a-z0-9.-]", "-", name.lower())[:253].strip("-.")


def _slug(text: str, most: int, keeps_words: bool) -> str:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.strip().translate(_SPELT_OUT)))
    if not text.isascii():
        raise UnknownOutputError("how slugify spells letters other than Latin ones is not known")
    slug = re.sub(r"[^a-z0-9_]+", "-", (text if keeps_words else text[:most]).lower()).strip("-_")
    if not 0 < most < len(slug):
        return slug
    return slug[: most + 1].rpartition("-")[0] or slug[:most]


def _argocd_slug(*arguments: object) -> str:
    """`slugify [LENGTH [KEEPS_WORDS]] TEXT`."""
    *options, text = arguments or ("",)
    defaults: list[object] = [50, True]
    most, keeps_words, *_ = *options, *defaults[len(options) :]
    if not (isinstance(text, str) and type(most) is int and isinstance(keeps_words, bool)):
        raise TypeError("expected a length, true or false, and a text")
    return _slug(normalized(text), most, keeps_words)


def _flux_slug(text: str) -> str:
    return _slug(text, 63, True)


def _without_last_newline(value: object) -> str:
    return as_go_yaml(value).removesuffix("\n")


def _map_from_yaml(text: str) -> object:
    return _from_yaml(text, dict)


def _list_from_yaml(text: str) -> object:
    return _from_yaml(text, list)


def _from_yaml(text: str, wanted: type) -> object:
    try:
        value = first_value(text, wanted())
    except InputError as error:
        raise ValueError(error.cause) from None
    if not isinstance(value, wanted):
        raise TypeError("the YAML is of another type")
    return value


def first_value(text: str, default: Json) -> Json:
    """The first document of a YAML or JSON text."""
    return next((each.value for each in read_documents(text.encode(errors="replace"), "")), default)


ARGOCD: Final = Dialect(
    "whole",
    (
        ("normalize", normalized),
        ("slugify", _argocd_slug),
        ("toYaml", _without_last_newline),
        ("fromYaml", _map_from_yaml),
        ("fromYamlArray", _list_from_yaml),
    ),
)
FLUX_OPERATOR: Final = Dialect(
    "slim", (("slugify", _flux_slug), ("toYaml", as_go_yaml), ("mustToYaml", as_go_yaml)), ("<<", ">>"), "inputs"
)
