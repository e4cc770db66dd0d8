import pytest

from fieldlock.gitops.generators.flux.envsubst import UNKNOWN_MARK, PostBuildVariables, substitute
from fieldlock.model.errors import InputError

VALUES = {"a": "foo.bar.foo", "up": "ABC", "empty": "", "path": "x/y", "hidden": None}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${a} $a $$a $${a} $", "foo.bar.foo $a $a ${a} $"),
        ("${#up} ${a^} ${a^^} ${up,} ${up,,}", "3 Foo.bar.foo FOO.BAR.FOO aBC abc"),
        ("${a:4} ${a:4:3} ${a:99}", "bar.foo bar "),
        ("${a#*.} ${a##*.} ${a%.*} ${a%%.*} ${a#x}", "bar.foo foo foo.bar foo foo.bar.foo"),
        ("${a/foo/x} ${a//foo/x} ${a/#foo/x} ${a/%foo/x} ${a//./}", "x.bar.foo x.bar.x x.bar.foo foo.bar.x foobarfoo"),
        (r"${path/\//-}", "x-y"),
        ("${none:=d} ${none=d} ${empty:-d} ${up:=d} ${none:=${up}-x} ${none:=}.", "d d d ABC ABC-x ."),
        ("${none} ${hidden:=d} ${empty:=${hidden}}", "?${none} ?${hidden} ?${hidden}"),
    ],
)
def test_substitutes(text, expected):
    assert substitute(text, PostBuildVariables(VALUES, complete=True)).replace(UNKNOWN_MARK, "?") == expected


def test_a_default_does_not_count_while_a_source_is_missing():
    assert substitute("${none:=d}", PostBuildVariables(VALUES, complete=False)) == f"{UNKNOWN_MARK}${{none}}"


@pytest.mark.parametrize("text", ["${a", "${}", "${a.b}", "${a:=x", "${a:=" * 50])
def test_refuses_what_flux_refuses(text):
    with pytest.raises(InputError, match="cannot be substituted"):
        substitute(text, PostBuildVariables(VALUES, complete=True))
