"""Reads a chart archive, as `helm package` writes it."""

import io
from typing import Final

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.documents.read import ParsedTexts
from fieldlock.inputs.files import gunzipped, read_bytes
from fieldlock.inputs.tree import EntryType, ListedTree
from fieldlock.model.errors import FieldlockError, InputError, Location

ARCHIVE_ENDINGS: Final = (".tgz", ".tar.gz")
CHART_FILE: Final = "Chart.yaml"
IGNORE_FILE: Final = ".helmignore"
_MAX_MEMBERS: Final = 50_000
_DAMAGED: Final = "is damaged"
_TOO_LARGE: Final = "is too large to unpack"


class ArchiveError(FieldlockError):
    """The message completes the sentence `the archive ...`."""


class ArchiveTree(ListedTree):
    """The chart in an archive that the user named."""

    def __init__(self, file: str, parsed: ParsedTexts) -> None:
        try:
            self._files = unpack(read_bytes(file))
        except ArchiveError as error:
            raise InputError(f"this chart archive {error}", Location(file)) from None
        super().__init__(dict.fromkeys(self._files, EntryType.FILE), parsed)
        self._file = file

    def shown(self, path: str) -> str:
        return f"{self._file}/{path}".rstrip("/")

    def load(self, path: str) -> bytes:
        return self._files[path]


def unpack(archive: bytes) -> dict[str, bytes]:
    """The regular files, by their path inside the chart."""
    import tarfile

    # Not tarfile's own gzip: that skips the checksum, and as a stream it can fail on helm's extra header field.
    tar = gunzipped(archive)
    if tar is None:
        raise ArchiveError(_DAMAGED)
    if len(tar) > MAX_FILE_BYTES:
        raise ArchiveError(_TOO_LARGE)
    files, size = {}, 0
    try:
        with tarfile.open(fileobj=io.BytesIO(tar), mode="r:") as members:
            for count, member in enumerate(members):
                if (size := size + member.size) > MAX_FILE_BYTES or count > _MAX_MEMBERS:
                    raise ArchiveError(_TOO_LARGE)
                # Early releases of helm wrote backslashes on Windows, and helm still reads them.
                steps = [step for step in member.name.replace("\\", "/").split("/") if step not in ("", ".")][1:]
                if member.isfile() and steps and ".." not in steps and (content := members.extractfile(member)):
                    files["/".join(steps)] = content.read()
    except (tarfile.TarError, EOFError, OSError):
        raise ArchiveError(_DAMAGED) from None
    if CHART_FILE not in files:
        raise ArchiveError(f"has no {CHART_FILE}")
    # Helm obeys it in a folder, which these files will become, but not in an archive.
    files.pop(IGNORE_FILE, None)
    return files
