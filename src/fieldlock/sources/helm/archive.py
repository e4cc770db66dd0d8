"""Reads a chart archive, as `helm package` writes it."""

import io
import zlib
from typing import Final

from fieldlock.documents.limits import MAX_FILE_BYTES
from fieldlock.model.errors import FieldlockError
from fieldlock.sources.kinds import CHART_FILE

IGNORE_FILE: Final = ".helmignore"
_MAX_MEMBERS: Final = 50_000
_TOO_LARGE: Final = "is too large to unpack"


class ArchiveError(FieldlockError):
    """The message completes the sentence `the archive ...`."""


def unpack(archive: bytes) -> dict[str, bytes]:
    """The regular files, by their path inside the chart."""
    import gzip
    import tarfile

    files, size = {}, 0
    try:
        # Not tarfile's own gzip: that skips the checksum, and as a stream it can fail on helm's extra header field.
        tar = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MAX_FILE_BYTES + 1)
        if len(tar) > MAX_FILE_BYTES:
            raise ArchiveError(_TOO_LARGE)
        with tarfile.open(fileobj=io.BytesIO(tar), mode="r:") as members:
            for count, member in enumerate(members):
                if (size := size + member.size) > MAX_FILE_BYTES or count > _MAX_MEMBERS:
                    raise ArchiveError(_TOO_LARGE)
                # Early releases of helm wrote backslashes on Windows, and helm still reads them.
                steps = [step for step in member.name.replace("\\", "/").split("/") if step not in ("", ".")][1:]
                if member.isfile() and steps and ".." not in steps and (content := members.extractfile(member)):
                    files["/".join(steps)] = content.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        raise ArchiveError("is damaged") from None
    if CHART_FILE not in files:
        raise ArchiveError(f"has no {CHART_FILE}")
    # Helm obeys it in a folder, which these files will become, but not in an archive.
    files.pop(IGNORE_FILE, None)
    return files
