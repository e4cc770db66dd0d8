"""Pulls charts with the user's helm and its credentials, and keeps them in the user's cache."""

import json
import os
import re
from contextlib import suppress
from typing import Final, NamedTuple

from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.archive import ArchiveError, unpack
from fieldlock.inputs.tools import (
    Toolbox,
    ToolError,
    UnavailableError,
    cache_folder,
    find_program,
    keep_in_cache,
    run,
    scratch_folder,
    shortened,
)
from fieldlock.system import temporary

_EXACT_VERSION: Final = re.compile(r"v?\d+\.\d+\.\d+(?:[-+_][\w.+-]+)?|(?:.*@)?sha256:[0-9a-f]{64}")
_CHART_NAME: Final = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*")
_CACHE_VARIABLES: Final = ("HELM_CACHE_HOME", "HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE")


class RemoteChart(NamedTuple):
    repository: str
    """An http, https or oci URL, or `@name` for a repository that the user's helm knows."""
    name: str
    """Empty when an oci URL is the chart's own."""
    version: str
    """A version, a range or a digest. Empty means the latest."""
    plain_http: bool = False

    def __str__(self) -> str:
        address = "/".join(filter(None, (without_credentials(self.repository).rstrip("/"), self.name)))
        return f"{address} {self.version}".strip()

    @property
    def key(self) -> "RemoteChart":
        return self

    @property
    def may_ask_for_apis(self) -> bool:
        return True

    def files(self, tools: Toolbox) -> dict[str, bytes]:
        return tools.once(self, lambda: _cached_or_pulled(self, tools))


def run_helm(arguments: list[str], scratch: str) -> bytes:
    """Without plugins, and without a cluster."""
    program = find_program("helm", purpose="template a chart")
    if "," in scratch and any(each.startswith(("--values=", "--set-file=")) for each in arguments):
        raise temporary.TemporaryFolderError("helm splits the path of a values file at a comma")
    environment = {**os.environ, "HELM_PLUGINS": os.path.join(scratch, "no-plugins"), "KUBECONFIG": os.devnull}
    environment.pop("HELM_DEBUG", None)
    # Helm writes to its cache on a pull, and the user's home may be read-only.
    environment |= {name: os.path.join(scratch, "cache", name) for name in _CACHE_VARIABLES}
    try:
        return run([program, *arguments], environment)
    except ToolError as error:
        cause = error.cause.rpartition("Error: ")[2].partition("Use --debug flag")[0].replace(f"{scratch}/", "")
        raise ToolError(without_credentials(cause.strip())) from None


def _cached_or_pulled(chart: RemoteChart, tools: Toolbox) -> dict[str, bytes]:
    """A range is resolved anew on every run; offline, it means what it last resolved to."""
    import hashlib

    identity = json.dumps([chart.repository.rstrip("/"), chart.name, chart.version])
    file = os.path.join(cache_folder("charts"), f"{hashlib.sha256(identity.encode()).hexdigest()}.tgz")
    lack = f"the chart {chart} is not in the cache"
    if tools.offline or _EXACT_VERSION.fullmatch(chart.version):
        try:
            with suppress(OSError), open(file, "rb") as stream:
                return unpack(stream.read())
        except ArchiveError:
            lack = f"the cache's copy of the chart {chart} is damaged"
    if tools.offline:
        raise UnavailableError(f"{lack}, and --offline pulls nothing")
    try:
        archive = _pull(chart, tools)
        files = unpack(archive)
    except ToolError as error:
        raise UnavailableError(f"the chart {chart} could not be pulled: {shortened(error.cause)}") from None
    except ArchiveError as error:
        raise UnavailableError(f"the archive that was pulled for the chart {chart} {error}") from None
    keep_in_cache(file, archive)
    return files


def _pull(chart: RemoteChart, tools: Toolbox) -> bytes:
    address, is_oci = chart.repository.rstrip("/"), chart.repository.startswith("oci://")
    if not re.match(r"(?:https?|oci)://|@", chart.repository):
        raise UnavailableError(f"the chart {chart} is not in an http, https or oci repository")
    if not _CHART_NAME.fullmatch(chart.name) and (chart.name or not is_oci):
        raise UnavailableError(f"{chart.name!r} is not the name of a chart")
    with scratch_folder({"pulled/.keep": b""}) as scratch:
        destination = os.path.join(scratch, "pulled")
        options = [f"--destination={destination}"]
        # A digest overrules a tag before it. In a tag, `helm push` writes `_` for `+`, and takes only `+` back.
        version = chart.version.rpartition("@")[2].replace("_", "+") if is_oci else chart.version
        is_digest = version.startswith("sha256:")
        if version and not is_digest:
            options.append(f"--version={version}")
        if is_oci:
            reference = f"{address}/{chart.name}".rstrip("/")
            reference += f"@{version}" if is_digest else ""
            options.extend(["--plain-http"] if chart.plain_http else [])
        elif known := tools.once("helm repo list", lambda: _known_repositories(scratch)).get(address):
            # Helm uses a repository's stored credentials only when it is asked for by name.
            run_helm(["repo", "update", "--", known], scratch)
            reference = f"{known}/{chart.name}"
        elif chart.repository.startswith("@"):
            raise UnavailableError(f"helm knows no repository {chart.repository}; add it with `helm repo add`")
        else:
            options += [f"--repo={chart.repository}", f"--repository-config={scratch}/no-repositories.yaml"]
            reference = chart.name
        run_helm(["pull", *options, "--", reference], scratch)
        for name in os.listdir(destination):
            if name != ".keep":
                with open(os.path.join(destination, name), "rb") as stream:
                    return stream.read()
    raise ToolError("helm saved no archive")


def _known_repositories(scratch: str) -> dict[str, str]:
    """The name of each repository of the user's helm, by its URL and by `@name`."""
    try:
        listed = json.loads(run_helm(["repo", "list", "--output=json"], scratch))
    except (ToolError, ValueError):
        return {}
    return {key: entry["name"] for entry in listed for key in (entry["url"].rstrip("/"), f"@{entry['name']}")}
