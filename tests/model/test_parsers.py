"""What fuzzing the parsers of paths, quantities and versions checked, and what it found."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldlock.kube.releases import minor_of
from fieldlock.model.errors import FieldlockError
from fieldlock.model.ordered import parse_quantity, parse_version
from fieldlock.model.paths import PathSyntaxError, format_path, parse_path, parse_pattern


def test_half_a_surrogate_pair_is_no_key():
    assert parse_path(r'a["\ud83d\ude00"]') == ("a", "\U0001f600")
    with pytest.raises(PathSyntaxError, match="bad escape"):
        parse_pattern(r'a["\ud800"].b')


@given(st.lists(st.text() | st.integers(0, 999), min_size=1).map(tuple))
def test_a_path_is_read_back_as_it_was_written(path):
    assert parse_path(format_path(path)) == path


@given(st.from_regex(r"[+-]?[0-9]{0,25}\.?[0-9]{0,15}([KMGE]i|[numkE]|e[+-]?[0-9]{1,2})?", fullmatch=True).filter(bool))
def test_a_quantity_is_a_whole_number_of_nanos(text):
    amount = parse_quantity(text)

    assert parse_quantity(f"{amount * 10**9}n") == amount


@pytest.mark.parametrize("text", ["1.34", "v1.34", "1.34.3", "v1.34.3-eks-113cf36"])
def test_the_minor_release_is_read_from_every_spelling(text):
    assert minor_of(text) == 34


@pytest.mark.parametrize("text", ["", "34", "2.34", "1.x", "1.34-rc", "1.34\n"])
def test_what_is_no_kubernetes_version_is_an_error(text):
    with pytest.raises(FieldlockError, match="is not a Kubernetes version"):
        minor_of(text)


@pytest.mark.parametrize("text", ["1.2-rc.1", "1+b", "01.2", "1.2.3-01", "1.2.3\n", f"1.2.3-{'1' * 5000}", "vv1", 1])
def test_what_is_no_semantic_version(text):
    assert parse_version(text) is None
