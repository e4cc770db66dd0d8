import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.webhook.reviews import review as aks_review
from fieldlock.webhook.review import MAX_DEPTH, MalformedReview, decode_review
from tests.webhook.reviews import database, review


def nested(depth, opening=b'{"a":', closing=b"}", innermost=b"{}"):
    """A review whose object has maps or lists inside each other to this depth, itself included."""
    inside = opening * (depth - 2) + innermost + closing * (depth - 2)
    return review(None, {"spec": "HERE"}).replace(b'"HERE"', inside)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not JSON"),
        (aks_review()[:4000], "not JSON"),
        (b"[]", "not an admission.k8s.io/v1"),
        (review(None, database()).replace(b"admission.k8s.io/v1", b"admission.k8s.io/v1beta1"), "see .apiVersion"),
        (review(None, database(), uid=""), "see .request.uid"),
        (review(None, "hunter2"), "see .request.object"),
        (review(None, database(), operation="hunter2"), "see .request.operation"),
        (review(None, None), "no object"),
        (review(None, database(), operation="UPDATE"), "no oldObject"),
        (review(None, database(a="hunter2")).replace(b"hunter2", b"hunter2\xff"), "not UTF-8"),
        (review(None, database(), skipped="hunter2").replace(b"hunter2", b"\xc3("), "not UTF-8"),
        (review(None, database(a="\ud800")), "not JSON"),
        (review(None, {**database(), "metadata": "hunter2"}), "metadata is not a map"),
        (nested(100_000), "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_review_is_refused_without_being_quoted(body, cause):
    with pytest.raises(MalformedReview, match=cause) as caught:
        decode_review(body)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("form", [(), (b"[", b"]", b"[]"), (b'{"b":{},"a":', b"}", b'{"a":"]}"}')])
def test_the_limit_on_depth_is_exact(form):
    assert decode_review(nested(MAX_DEPTH, *form)).object
    with pytest.raises(MalformedReview, match="nested deeper"):
        decode_review(nested(MAX_DEPTH + 1, *form))


def test_width_and_brackets_in_strings_are_not_depth():
    wide = database(items=[{"a": [1]}] * 5000, text="[{" * 5000)
    assert decode_review(review(None, wide)).object == wide


@given(st.integers(0, len(aks_review())), st.integers(0, 20), st.binary(max_size=6))
def test_a_damaged_review_is_read_or_refused(start, length, patch):
    body = aks_review()
    try:
        request = decode_review(body[:start] + patch + body[start + length :])
    except MalformedReview:
        return
    assert request.uid
    assert isinstance(request.object, dict)
