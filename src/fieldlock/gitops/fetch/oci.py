"""Pulls an OCI artifact with the user's crane, oras or flux. Each takes its credentials from Docker's config."""

import io
import os
import re
import tarfile
from typing import Final

import msgspec

from fieldlock.gitops.fetch.versions import newest_in_range
from fieldlock.gitops.remote import RemoteSource
from fieldlock.inputs.files import gunzipped
from fieldlock.inputs.tools import ToolError, UnavailableError, find_program, run
from fieldlock.system import temporary

# A pull request chooses these, and none can start as an option does.
_URL: Final = re.compile(r"oci://(\w[\w.-]*(?::\d+)?(?:/\w[\w.-]*)+)/?")
_DIGEST: Final = re.compile(r"sha256:[0-9a-f]{64}")
_TAG: Final = re.compile(r"\w[\w.-]*")
_COMMANDS: Final = {
    "crane": {"tags": ["ls"], "manifest": ["manifest"], "blob": ["blob"], "plain": ["--insecure"]},
    "oras": {
        "tags": ["repo", "tags"],
        "manifest": ["manifest", "fetch"],
        "blob": ["blob", "fetch", "--output=-"],
        "plain": ["--plain-http"],
    },
}


class _Layer(msgspec.Struct, rename="camel"):
    digest: str
    media_type: str = ""


class _ImageManifest(msgspec.Struct):
    layers: list[_Layer] = []


def archive_of_artifact(source: RemoteSource) -> bytes:
    """The layer with the files, as a tar archive."""
    if not (address := _URL.fullmatch(source.url)):
        raise UnavailableError("that is not the address of an OCI repository")
    program = find_program(*_COMMANDS, "flux", purpose="pull an OCI artifact")
    commands = _COMMANDS.get(os.path.splitext(os.path.basename(program))[0])
    if commands is None:
        return _pulled_by_flux(program, address[1], source)

    def ask(what: str, reference: str) -> bytes:
        options = commands["plain"] if source.plain_http else []
        return run([program, *commands[what], *options, "--", reference], os.environ)

    revision = source.revision
    if source.is_range:
        revision = newest_in_range(ask("tags", address[1]).decode(errors="replace").split(), revision)
    try:
        layers = msgspec.json.decode(ask("manifest", _reference(address[1], revision)), type=_ImageManifest).layers
    except msgspec.DecodeError as error:
        raise ToolError(f"its manifest cannot be read: {error}") from None
    layer = next((each for each in layers if source.media_type in each.media_type), None)
    if layer is None:
        raise ToolError(f"it has no layer{f' of the type {source.media_type}' if source.media_type else ''}")
    blob = ask("blob", _reference(address[1], layer.digest))
    return gunzipped(blob) or blob


def _reference(repository: str, revision: str) -> str:
    if not (_DIGEST.fullmatch(revision) or _TAG.fullmatch(revision)):
        raise UnavailableError("that is neither a tag nor a digest")
    return f"{repository}{'@' if ':' in revision else ':'}{revision}"


def _pulled_by_flux(program: str, repository: str, source: RemoteSource) -> bytes:
    if source.is_range or source.media_type not in ("", "tar"):
        raise UnavailableError("crane or oras is needed for a range of versions or a layerSelector")
    archive = io.BytesIO()
    with temporary.folder() as folder:
        options = [f"--output={folder}", *(["--insecure-registry"] if source.plain_http else [])]
        run(
            [program, "pull", "artifact", *options, "--", f"oci://{_reference(repository, source.revision)}"],
            os.environ,
        )
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(folder, ".")
    return archive.getvalue()
