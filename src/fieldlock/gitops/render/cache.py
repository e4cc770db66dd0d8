"""Keeps what kustomize and helm print from one run to the next, under a digest of all that they were given.

Nothing is kept of a build that fails or has a Secret. A password can be in any other object too, so each entry is
encrypted with a key that is made from the build's inputs: only who already has those can read it. That also makes a
damaged entry a miss. It does not stop someone who has the inputs and can write to the folder from forging one.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Final

from fieldlock.inputs.files import read_bytes, repository_root
from fieldlock.inputs.tools import Toolbox, cache_folder, keep_in_cache
from fieldlock.model.errors import FieldlockError

# There are 16 subfolders, one for each first digit of a name, so that making room never lists the whole cache.
_MOST_BYTES_IN_SUBFOLDER: Final = 8 * 2**20
_DISK_BLOCK: Final = 4096
_NONCE_BYTES: Final = 12
_ENTRY_NAME: Final = re.compile(r"[0-9a-f]{64}")
_SECRET: Final = re.compile(rb"kind\W+Secret\b")
_SECRET_DATA: Final = re.compile(rb"\b(?:data|stringData)\W*:")


def has_secret(text: bytes) -> bool:
    """Whether some YAML or JSON may hold or embed a Secret's values. A mere reference to a Secret has no `data`."""
    return any(_SECRET.search(document) and _SECRET_DATA.search(document) for document in text.split(b"\n---"))


def cached_output(
    build: Callable[[], bytes],
    tools: Toolbox,
    *,
    program: str,
    ask_version: Callable[[], bytes],
    files: Mapping[str, bytes],
    settings: object,
) -> bytes:
    """What `build` gives. It must rest on nothing but the program, the files and the `repr` of the settings."""
    if not (folder := tools.once("build cache", _usable_folder)):
        return build()
    try:
        # It is asked, since the file may be a version manager's shim. The size tells unreleased builds apart.
        release = tools.once(("version", program), lambda: (ask_version(), os.path.getsize(program)))
    except (FieldlockError, OSError):
        return build()
    # Imported late, as it takes longer than a small build.
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    contents = sorted((name, hashlib.sha256(content).digest()) for name, content in files.items())
    inputs = tools.once("own version", lambda: version("fieldlock")), release, contents, settings
    digest = hashlib.sha512(repr(inputs).encode()).digest()
    name, cipher = digest[:32].hex(), AESGCM(digest[32:])
    file = os.path.join(folder, name[0], name)
    with suppress(FieldlockError, InvalidTag, ValueError):
        entry = read_bytes(file)
        output = zlib.decompress(cipher.decrypt(entry[:_NONCE_BYTES], entry[_NONCE_BYTES:], None))
        with suppress(OSError):
            os.utime(file)
        return output
    output, nonce = build(), os.urandom(_NONCE_BYTES)
    if not has_secret(output):
        _keep(file, nonce + cipher.encrypt(nonce, zlib.compress(output, 1), None))
    return output


def _usable_folder() -> str | None:
    """Not one in a git checkout, where a pull request could bring entries of its own making."""
    if os.environ.get("FIELDLOCK_NO_BUILD_CACHE"):
        return None
    folder = cache_folder("builds")
    return None if repository_root(folder) else folder


def _keep(file: str, entry: bytes) -> None:
    """Makes room by removing the entries that were used longest ago."""
    room = _MOST_BYTES_IN_SUBFOLDER - len(entry) - _DISK_BLOCK
    if room < 0:
        return
    stats = []
    with suppress(OSError), os.scandir(os.path.dirname(file)) as others:
        for other in (each for each in others if _ENTRY_NAME.fullmatch(each.name)):
            with suppress(OSError):  # Another run may have just removed it.
                stats.append((other.stat().st_mtime, other.stat().st_size, other.path))
    for _, size, path in sorted(stats, reverse=True):
        if (room := room - size - _DISK_BLOCK) < 0:
            with suppress(OSError):
                os.remove(path)
    keep_in_cache(file, entry)
