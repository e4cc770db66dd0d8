"""Decodes whatever in a text may be escaped or in base64, and tells where each decoded part came from."""

import binascii
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from html import unescape
from typing import Final, TypeAlias

Span: TypeAlias = tuple[int, int]
Decode: TypeAlias = Callable[[re.Match[bytes]], bytes]

_BASE64: Final = re.compile(rb"[A-Za-z0-9+/_-]+")
_URL_SAFE: Final = bytes.maketrans(b"-_", b"+/")
_CHARACTER: Final = rb"(?:[\t-\r -~]|[\xc2-\xf4][\x80-\xbf]{1,3})"


def _unescaped(found: re.Match[bytes]) -> bytes:
    """An escape of Go, JSON or YAML, however many times it was quoted again."""
    if found["pair"]:
        return bytes.fromhex(re.sub(rb"\\+u", b"", found["pair"]).decode()).decode("utf-16-be", "replace").encode()
    if found["code"]:
        return chr(min(int(found["code"][1:], 16), 0x10FFFF)).encode(errors="replace")
    return b" " if found["control"] else b""


def _entity(found: re.Match[bytes]) -> bytes:
    return unescape(found[0].decode()).encode(errors="replace")


BACKSLASH: Final = (
    re.compile(
        rb"\\+(?:u(?P<pair>[dD][89abAB]H{2}\\+uH{4})|(?P<code>xH{2}|uH{4}|UH{8})|(?P<control>[abfnrtv]))?".replace(
            b"H", rb"[0-9a-fA-F]"
        )
    ),
    _unescaped,
)
PERCENT: Final = (re.compile(rb"%([0-9a-fA-F]{2})"), lambda found: binascii.a2b_hex(found[1]))
ESCAPES: Final[tuple[tuple[re.Pattern[bytes], Decode], ...]] = (
    BACKSLASH,
    (re.compile(rb"&(?:#[0-9]{1,7}|amp|lt|gt|quot|apos);"), _entity),
    PERCENT,
    # A URL is often the parameter of another, and so is JSON.
    PERCENT,
    BACKSLASH,
)


def places_before(spans: list[Span], text: bytes, pattern: re.Pattern[bytes], decode: Decode) -> list[Span]:
    """The places in `text` of spans of `pattern.sub(decode, text)`."""
    if not spans:
        return []
    starts: list[int] = []
    ends: list[int] = []
    position = 0
    for found in pattern.finditer(text):
        size = len(decode(found))
        starts += (*range(position, found.start()), *[found.start()] * size)
        ends += (*range(position + 1, found.start() + 1), *[found.end()] * size)
        position = found.end()
    starts += range(position, len(text))
    ends += range(position + 1, len(text) + 1)
    return [(starts[start], ends[end - 1]) for start, end in spans]


def base64_texts(text: bytes, shortest: int) -> Iterator[tuple[bytes, Callable[[Span], Span]]]:
    """Each readable text that some part decodes to, with a function from its spans to those of `text`.

    Nothing shows where base64 starts, so the whole text is decoded from each of its first four digits.
    """
    digits = b"".join(_BASE64.findall(text)).translate(_URL_SAFE)

    @cache
    def places() -> list[int]:
        return [place for run in _BASE64.finditer(text) for place in range(*run.span())]

    def place_of(skipped: int, offset: int, span: Span) -> Span:
        first, last = (offset + span[0]) * 8 // 6, ((offset + span[1]) * 8 - 1) // 6
        end = places()[min(skipped + last, len(digits) - 1)] + 1
        return places()[skipped + first], end + 2 - len(text[end : end + 2].ljust(2).lstrip(b"="))

    for skipped in range(4):
        rest = digits[skipped:]
        decoded = binascii.a2b_base64(rest[: len(rest) - (len(rest) % 4 == 1)] + b"==")
        for run in re.finditer(rb"%b{%d,}" % (_CHARACTER, shortest), decoded):
            yield run[0], partial(place_of, skipped, run.start())
