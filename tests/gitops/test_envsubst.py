"""`flux envsubst` is the judge."""

import random
import subprocess

import pytest

from fieldlock.gitops.generators.flux.envsubst import UNKNOWN_MARK, substitute
from fieldlock.model.errors import InputError
from oracle.flux.cli import flux_path
from oracle.flux.expressions import VARIABLES, expression

WRITTEN = [
    "${SITE} $SITE $$SITE $${SITE} $$${SITE} $",
    "${#WORD} ${SITE^} ${WORD^^} ${UPPER,} ${UPPER,,} ${UPPER,^}",
    "${SITE:4} ${SITE:4:3} ${SITE:99} ${SITE: -2} ${SITE:${BACK}} ${WORD:4} ${SITE:2::1}",
    "${SITE#*.} ${SITE##*.} ${SITE%.*} ${SITE%%.*} ${SITE#x} ${SITE#[a-z]} ${SITE#[^a]} ${SITE#[!a]} ${SITE%[a-z]}",
    "${SITE/north/x} ${SITE//./} ${SITE/#north/x} ${SITE/%shop/x} ${SITE/#north/} ${SITE/#north/${EMPTY}}",
    r"${FOLDER/\//-} ${SITE/./$$} ${SITE/.///-} ${SITE//.} a/b}",
    "${NONE:=d} ${NONE=d} ${EMPTY:-d} ${UPPER:+d} ${NONE:=${UPPER}-x} ${NONE:=}. ${NONE}.",
    *("${SITE//.}", "${SITE/#x}", "${SITE:2:-1}", "${SITE#}", "${SITE:}", "${SITE#n${EMPTY}}", "${WORD:3}"),
    *("${SITE", "${}", "${a.b}", "${SITE:=x", "${SITE-x}", "${#SITE:=x}"),
]


def by_flux(text):
    done = subprocess.run([flux_path(), "envsubst"], input=text.encode(), env=VARIABLES, capture_output=True)
    said = done.stdout.decode(errors="replace").removesuffix("\n")
    # Half a character is not YAML, so the build fails a step later.
    return None if done.returncode or "\ufffd" in said else said


def by_fieldlock(text):
    try:
        return substitute(text, lambda name, has_default: VARIABLES.get(name, ""))
    except InputError:
        return None


@pytest.mark.parametrize("text", WRITTEN)
def test_substitutes_as_flux_does(text):
    assert by_fieldlock(text) == by_flux(text)


def test_generated_expressions_are_substituted_as_by_flux():
    chance = random.Random(1)
    ours = {text: by_fieldlock(text) for text in (expression(chance, is_wild=True) for _ in range(600))}
    accepted, refused = ([text for text in ours if (ours[text] is None) == wanted] for wanted in (False, True))
    assert min(len(accepted), len(refused)) > 20
    # It reads line by line, and stops at the first that it refuses.
    assert by_flux("\n".join(accepted)).split("\n") == [ours[text] for text in accepted]
    assert [text for text in refused[:20] if by_flux(text) is not None] == []


def test_an_expression_with_an_unknown_variable_is_left_and_marked():
    text = substitute(
        "${hidden:=d} ${empty:=${hidden}} ${a/x/${hidden}}", lambda name, _: {"empty": "", "a": "x"}.get(name)
    )
    assert text.replace(UNKNOWN_MARK, "?") == "?${hidden} ?${hidden} ?${a}"


def test_nesting_is_limited():
    assert by_fieldlock("${a:=" * 5000) is None
