"""Decodes the request of an AdmissionReview (admission.k8s.io/v1), and encodes its response."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from fieldlock.engine.refusal import Refusal
from fieldlock.model.findings import Verdict
from fieldlock.model.objects import GroupVersionKind
from fieldlock.model.values import is_nested_deeper

# The API server takes requests of up to 3 MiB, and a review holds two objects, which escaping can inflate.
MAX_BODY_BYTES = 16 * 2**20
# Several times the deepest schemas of real CRDs, and within what the rules can walk on Python's stack.
MAX_DEPTH = 200


class MalformedReview(Exception):
    """The body is not a review. The message never quotes it."""


class NestedTooDeeply(MalformedReview):
    """The body may be a true review, but the rules cannot walk its objects."""


class GroupVersionResource(Struct, frozen=True, gc=False):
    group: str = ""
    version: str = ""
    resource: str = ""


class UserInfo(Struct, frozen=True, gc=False):
    username: str = ""
    groups: tuple[str, ...] | None = None


class Request(Struct, frozen=True, rename="camel", gc=False):
    uid: Annotated[str, Meta(min_length=1, max_length=1024)]
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"]
    kind: GroupVersionKind | None = None
    user_info: UserInfo = UserInfo()
    object: dict[str, Any] | None = None
    old_object: dict[str, Any] | None = None
    dry_run: bool | None = None
    resource: GroupVersionResource | None = None
    sub_resource: str | None = None


class _Review(Struct, rename="camel", gc=False):
    api_version: Literal["admission.k8s.io/v1"]
    kind: Literal["AdmissionReview"]
    request: Request


class AdmissionResponse(Struct, frozen=True, gc=False):
    refusal: Refusal | None = None
    warnings: tuple[str, ...] = ()
    verdict: Verdict | None = None
    """For logs and metrics. A refusal without one is an internal error."""


_DECODER = msgspec.json.Decoder(_Review)
_ENCODER = msgspec.json.Encoder()
_TOO_DEEP = f"the review is nested deeper than {MAX_DEPTH} levels"


def decode_review(body: bytes | bytearray) -> Request:
    """Raises MalformedReview."""
    # First, since this copies the body twice, and the decoded objects are about to take the memory.
    may_be_too_deep = _may_be_too_deep(body)
    try:
        if not body.isascii():
            body.decode()  # The decoder does not look inside the strings that it skips.
        request = _DECODER.decode(body).request
    except msgspec.ValidationError as error:
        place = str(error).rpartition(" - at `$")[2].rstrip("`") if " - at `$" in str(error) else ""
        raise MalformedReview(f"not an admission.k8s.io/v1 AdmissionReview{place and f': see {place}'}") from None
    except UnicodeDecodeError:
        raise MalformedReview("the body is not UTF-8") from None
    except msgspec.DecodeError:
        raise MalformedReview("the body is not JSON") from None
    except RecursionError:
        raise NestedTooDeeply(_TOO_DEEP) from None
    if request.operation in ("CREATE", "UPDATE") and request.object is None:
        raise MalformedReview("the request has no object")
    if request.operation in ("UPDATE", "DELETE") and request.old_object is None:
        raise MalformedReview("the request has no oldObject")
    if not all(isinstance(obj.get("metadata"), dict | None) for obj in (request.object, request.old_object) if obj):
        raise MalformedReview("not an admission.k8s.io/v1 AdmissionReview: an object's metadata is not a map")
    if may_be_too_deep and is_nested_deeper([request.object, request.old_object], MAX_DEPTH + 1):
        raise NestedTooDeeply(_TOO_DEEP)
    return request


def _may_be_too_deep(body: bytes | bytearray) -> bool:
    """Much quicker than walking the objects. An empty map, as managedFields has many of, adds at most one level."""
    # Deleting bytes is quicker than counting them.
    opened = len(body) - len(body.replace(b"{", b"").replace(b"[", b""))
    return opened > MAX_DEPTH and opened - body.count(b"{}") >= MAX_DEPTH


def encode_response(uid: str, answer: AdmissionResponse) -> bytes:
    response: dict[str, Any] = {"uid": uid, "allowed": answer.refusal is None}
    if answer.refusal:
        response["status"] = answer.refusal.as_status()
    if answer.warnings:
        response["warnings"] = answer.warnings
    return _ENCODER.encode({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
