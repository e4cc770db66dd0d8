"""Random `${...}` expressions over a fixed set of variables."""

from random import Random

VARIABLES = {
    "SITE": "north.shop.north",
    "UPPER": "TILL",
    "WORD": "grüße",
    "FOLDER": "a/b/c-1",
    "COUNT": "3",
    "BACK": "-2",
    "FLAG": "true",
    "EMPTY": "",
}
_NAMES = [*VARIABLES, "SITE", "SITE", "FOLDER", "NONE"]
_FORMS = [
    *("${N}", "${N}", "${#N}", "${N^}", "${N^^}", "${N,}", "${N,,}", "$${N}", "$N", "$$N"),
    *("${N:=T}", "${N:-T}", "${N=T}", "${N:+T}", "${N:?T}", "${N:=T${N}}"),
    *("${N:D}", "${N:D:D}", "${N#P}", "${N##P}", "${N%P}", "${N%%P}"),
    *("${N/T/T}", "${N//T/T}", "${N/#T/T}", "${N/%T/T}", "${N//T/}"),
]
_PARTS = {
    "N": _NAMES,
    "T": ["north", "th", ".", "-", "x", "a", "${UPPER}"],
    "D": ["0", "1", "2", "4", "40", "${COUNT}"],
    "P": ["*.", ".*", "n*h", "*", "north", "[a-n]", "[^x]*.", "*/", "/*", "*o*o"],
}
_WILD_PARTS = {
    "N": [],
    "T": ["", r"\/", "\\\\", "$$", "$", "/", "}", ":", "${EMPTY}", "x${UPPER}"],
    "D": ["", "-1", "+1", "x", " -2", "${BACK}"],
    "P": ["", "[", "[]", "[z-a]", "[!n]", "[a-]", r"\n", "\\", "]z-a[", "??", "${UPPER}*"],
}


def expression(chance: Random, *, is_wild: bool) -> str:
    """A wild one is often one that Flux refuses, or reads otherwise than Bash does."""
    parts = {key: [*usual, *(_WILD_PARTS[key] if is_wild else ())] for key, usual in _PARTS.items()}
    return "".join(chance.choice(parts[each]) if each in parts else each for each in chance.choice(_FORMS))
