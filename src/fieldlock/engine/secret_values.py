"""Finds the values of Secrets in other text, however a chart or a tool has written them.

The forms of a value are too many to list, so the text is decoded instead, and compared without the characters that
quoting, indenting and wrapping add. Nothing longer than a block is looked up, which keeps the search linear.
"""

import binascii
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Final, TypeAlias

from fieldlock.model.values import HIDDEN

SHORTEST: Final = 4
"""Anything shorter matches by chance, even in the output of a chart that was given it."""
DISTINCTIVE: Final = 8
"""Shorter values, such as `admin`, turn up in unrelated text."""

_BLOCK: Final = 48
"""A value is looked for in blocks of this many bytes, so that a part of a long one is found too."""
_RANDOM_BLOCK: Final = 16
"""The same for a word in a value that looks random, such as a key."""
_ENCODED_START: Final = 192
"""How many of a value's first bytes are also looked for as base64."""
_LONGEST_TAKEN_APART: Final = 2**16
_BASE64_LAYERS: Final = 2
_CUT: Final = b"..."
_LAYOUT: Final = re.compile(rb"""[\0- \\"'+]+""")
_WORD: Final = re.compile(rb"[A-Z]?[a-z]{1,10}|[A-Z]{1,10}")
_TOKEN: Final = re.compile(rb"[A-Za-z0-9]{8,}")
_MIXED: Final = re.compile(rb"[0-9][A-Za-z]+[0-9]")
_DISTINCTIVE_LINE: Final = re.compile(rb".{24,}|[^\s=]+=*(?<!:)")
_CREDENTIAL: Final = re.compile(
    rb"(?i)(?:pass(?:w(?:or)?d|phrase)?|pwd?|token|(?:api|access|secret)_?key|(?<!existing)secret)"
    rb"""["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',]+))"""
    rb"|://[^/:@\s]*:([^/@\s]+)@|:([^:\s]+)@(?:tcp|unix)\("
)
_DOCKER_AUTH: Final = re.compile(rb'"auth"\s*:\s*"((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"')
Span: TypeAlias = tuple[int, int]
Decode: TypeAlias = Callable[[re.Match[bytes]], bytes]
_BASE64: Final = re.compile(rb"[A-Za-z0-9+/_-]+")
_URL_SAFE: Final = bytes.maketrans(b"-_", b"+/")
_CHARACTER: Final = rb"(?:[\t-\r -~]|[\xc2-\xf4][\x80-\xbf]{1,3})"
PERCENT: Final = (re.compile(rb"%([0-9a-fA-F]{2})"), lambda found: binascii.a2b_hex(found[1]))


class SecretValues:
    """Secret values to hide in other text. One of fewer than `shortest` bytes is not looked for."""

    def __init__(self, values: Iterable[str], *, shortest: int = DISTINCTIVE, placeholder: str = HIDDEN.value) -> None:
        self._placeholder = placeholder.encode()
        self._short: set[bytes] = set()
        self._blocks: set[bytes] = set()
        self._found: dict[str, list[Span]] = {}
        for value in map(_as_bytes, set(values) - {"true", "false"}):
            # Decoding finds base64 too, but not that of a very short value, nor all of one that was cut.
            encoded = binascii.b2a_base64(value[:_ENCODED_START], newline=False)
            divided = value if len(value) <= _LONGEST_TAKEN_APART else b""
            for form in (value.strip(), encoded, *_parts_of(divided)):
                if len(form) >= shortest:
                    self._add(form, _BLOCK)
            for token in _random_tokens(divided):
                self._add(token, _RANDOM_BLOCK)

    def hidden_in(self, text: str) -> str:
        """The text, with the placeholder for each value."""
        return self._hidden(text, spares_words=False) if self._blocks else text

    def hidden_in_name(self, text: str) -> str:
        """For keys, paths and advice. A value that is a plain word, such as `postgres`, is left as it is."""
        return self._hidden(text, spares_words=True) if self._blocks else text

    def _add(self, form: bytes, size: int) -> None:
        # A value that holds an escape of its own loses that too when the text around it is decoded.
        escape, unescaped = BACKSLASH
        for written in (form, escape.sub(unescaped, form)) if b"\\" in form else (form,):
            bare = _LAYOUT.sub(b"", written)
            if len(bare) < DISTINCTIVE:
                self._short.add(form)
            if len(bare) >= SHORTEST:
                self._blocks.add(bare[-size:])
                self._blocks.update([bare[at : at + size] for at in range(0, len(bare) - size, size)])

    def _hidden(self, text: str, *, spares_words: bool) -> str:
        data = _as_bytes(text)
        if text not in self._found:
            self._found[text] = sorted(self._in_any_encoding(data, 0, _BASE64_LAYERS))
        pieces: list[bytes] = []
        position = 0
        for start, end in self._found[text]:
            if spares_words and (end - start < DISTINCTIVE or _WORD.fullmatch(data, start, end)):
                continue
            if not pieces or (start > position and not _LAYOUT.fullmatch(data, position, start)):
                pieces += (data[position:start], self._placeholder)
            position = max(position, end)
        return b"".join([*pieces, data[position:]]).decode(errors="ignore") if pieces else text

    def _in_any_encoding(self, text: bytes, step: int, layers: int) -> Iterator[Span]:
        """Each decoding can also spoil a value that only looks encoded, so the text is searched before each."""
        bare = _LAYOUT.sub(b"", text)
        found = [*self._whole_blocks(bare), *self._cut_blocks(bare)]
        for (first, last), (start, end) in zip(found, places_before(found, text, _LAYOUT, lambda _: b""), strict=True):
            if last - first >= DISTINCTIVE or last - first == end - start or text[start:end] in self._short:
                yield start, end
        for later, (pattern, decode) in enumerate(ESCAPES[step:], step + 1):
            if pattern.search(text):
                found = list(self._in_any_encoding(pattern.sub(decode, text), later, layers))
                yield from places_before(found, text, pattern, decode)
                return
        for decoded, place_of in base64_texts(text, SHORTEST) if layers else ():
            yield from map(place_of, self._in_any_encoding(decoded, 0, layers - 1))

    def _whole_blocks(self, text: bytes) -> Iterator[Span]:
        lengths = self._lengths
        for at in [at for at in range(len(text)) if text[at : at + SHORTEST] in lengths]:
            for length in lengths[text[at : at + SHORTEST]]:
                if at + length <= len(text) and text[at : at + length] in self._blocks:
                    yield at, at + length

    def _cut_blocks(self, text: bytes) -> Iterator[Span]:
        """What is left of a value on either side of the `...` of a text that was shortened."""
        for cut in re.finditer(re.escape(_CUT), text) if _CUT in text else ():
            (start, end), (forwards, backwards) = cut.span(), self._sorted
            for size in range(SHORTEST, _BLOCK):
                if size <= start and _is_prefix_of_any(text[start - size : start], forwards):
                    yield start - size, start
                if end + size <= len(text) and _is_prefix_of_any(text[end : end + size][::-1], backwards):
                    yield end, end + size

    @cached_property
    def _lengths(self) -> dict[bytes, tuple[int, ...]]:
        """Of the blocks that start with each four bytes."""
        lengths: dict[bytes, tuple[int, ...]] = {}
        for start, length in {(block[:SHORTEST], len(block)) for block in self._blocks}:
            lengths[start] = (*lengths.get(start, ()), length)
        return lengths

    @cached_property
    def _sorted(self) -> tuple[list[bytes], list[bytes]]:
        return sorted(self._blocks), sorted(block[::-1] for block in self._blocks)


def credentials_in(text: bytes) -> list[str]:
    """What a file sets a password or a token to, and the password of each URL and registry, decoded too."""
    found = [b"".join(groups) for groups in _CREDENTIAL.findall(text)]
    escape, unescaped = PERCENT
    found += [escape.sub(unescaped, each) for each in found if b"%" in each]
    found += [binascii.a2b_base64(auth).partition(b":")[2] for auth in _DOCKER_AUTH.findall(text)]
    return [each.decode(errors="replace") for each in found]


def looks_random(text: str) -> bool:
    return bool(_random_tokens(_as_bytes(text)))


def _random_tokens(text: bytes) -> list[bytes]:
    """Words such as `Tr0ub4dor` or a hexadecimal key, but not `oauth2Client` or `v1alpha1`."""
    mixed = filter(_MIXED.search, _TOKEN.findall(text))
    return [token for token in mixed if len(token) >= _RANDOM_BLOCK or not (token.islower() or token.isupper())]


def _parts_of(value: bytes) -> list[bytes]:
    """What may be copied alone from a value that is a file. Its ordinary settings are found in other files too."""
    lines = map(bytes.strip, value.splitlines() if b"\n" in value else ())
    parts = [line for line in lines if _DISTINCTIVE_LINE.fullmatch(line) and not _WORD.fullmatch(line)]
    return [part for part in (*parts, *map(_as_bytes, credentials_in(value))) if len(part) >= DISTINCTIVE]


def _is_prefix_of_any(start: bytes, ordered: list[bytes]) -> bool:
    index = bisect_left(ordered, start)
    return index < len(ordered) and ordered[index].startswith(start)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _unescaped(found: re.Match[bytes]) -> bytes:
    """An escape of Go, JSON or YAML, however many times it was quoted again."""
    if found["pair"]:
        return bytes.fromhex(re.sub(rb"\\+u", b"", found["pair"]).decode()).decode("utf-16-be", "replace").encode()
    if found["code"]:
        return chr(min(int(found["code"][1:], 16), 0x10FFFF)).encode(errors="replace")
    return b" " if found["control"] else b""


def _entity(found: re.Match[bytes]) -> bytes:
    from html import unescape

    return unescape(found[0].decode()).encode(errors="replace")


BACKSLASH: Final = (
    re.compile(
        rb"\\+(?:u(?P<pair>[dD][89abAB]H{2}\\+uH{4})|(?P<code>xH{2}|uH{4}|UH{8})|(?P<control>[abfnrtv]))?".replace(
            b"H", rb"[0-9a-fA-F]"
        )
    ),
    _unescaped,
)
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
