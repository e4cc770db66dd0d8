"""The Helm source of an Application, as a release."""

import posixpath
import re
from collections.abc import Mapping

from fieldlock.documents.write import to_yaml
from fieldlock.gitops.builds import BuildInputs, Scope
from fieldlock.gitops.generators.argocd.spec import ApplicationSpec, HelmSource, Parameter, Source, with_environment
from fieldlock.gitops.render.helm.chart import Chart, LocalChart
from fieldlock.gitops.render.helm.pull import RemoteChart
from fieldlock.gitops.render.helm.template import Release, Setting
from fieldlock.gitops.repository import without_credentials
from fieldlock.inputs.patterns import glob_matches
from fieldlock.inputs.tools import UnavailableError
from fieldlock.inputs.tree import Entry, Tree
from fieldlock.model.errors import InputError
from fieldlock.model.values import describe


def tree_of(source: Source, path: str, site: Scope) -> Tree:
    if not site.repository.may_be(source.repo_url, path):
        raise UnavailableError(f"its source is {without_credentials(source.repo_url)}, not this repository")
    return site.repository.at(source.pinned_revision)


def remote_chart(source: Source) -> RemoteChart:
    """A repository written with no scheme is an OCI registry."""
    url = source.repo_url if "://" in source.repo_url else f"oci://{source.repo_url}"
    version = str(source.target_revision)
    return RemoteChart(url, source.chart, "" if version in ("*", "HEAD") else version)


class ChartSource:
    def __init__(self, name: str, spec: ApplicationSpec, source: Source, chart: Chart, site: Scope) -> None:
        self.ingredients = [chart.ingredients] if isinstance(chart, LocalChart) else []
        self._spec, self._chart, self._site = spec, chart, site
        self._helm = helm = source.helm or HelmSource()
        self._environment = {
            "ARGOCD_APP_NAME": name,
            "ARGOCD_APP_NAMESPACE": spec.destination.namespace,
            "ARGOCD_APP_SOURCE_PATH": source.path,
            "ARGOCD_APP_SOURCE_REPO_URL": source.repo_url,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": str(source.target_revision),
        }
        in_archive = [each for each in helm.value_files if not self._is_in_repository(each)]
        files = [
            content
            for each in helm.value_files
            if each not in in_archive
            for content in self._read(each, may_be_missing=helm.ignore_missing_value_files)
        ]
        inline = helm.values if helm.values_object is None else helm.values_object
        self.release = Release(
            chart=chart,
            name=helm.release_name or name,
            namespace=helm.namespace or spec.destination.namespace,
            kubernetes_version=helm.kube_version or site.kubernetes_version,
            values=(*files, (inline if isinstance(inline, str) else to_yaml(inline)).encode()),
            settings=(
                *(_setting(parameter, self._environment) for parameter in helm.parameters),
                *(Setting("set-file", each.name, b"".join(self._read(each.path))) for each in helm.file_parameters),
            ),
            chart_values=tuple((posixpath.normpath(each), helm.ignore_missing_value_files) for each in in_archive),
            api_versions=tuple(helm.api_versions),
            includes_crds=not helm.skip_crds,
        )

    def _is_in_repository(self, reference: str) -> bool:
        return isinstance(self._chart, LocalChart) or reference.startswith("$") or "://" in reference

    def _read(self, reference: str, *, may_be_missing: bool = False) -> list[bytes]:
        """The files that a path or glob names: beside the chart, from the root, or in the source `$name`."""
        alias, _, rest = reference.partition("/")
        other = next((source for source in self._spec.all_sources if f"${source.ref}" == alias), None)
        name = with_environment(rest if other else reference, self._environment)
        if other:
            tree, folder = tree_of(other, posixpath.dirname(name) or name, self._site), ""
        elif isinstance(self._chart, LocalChart) and "://" not in name and "${" not in name:
            tree, folder = self._chart.tree, "" if name.startswith("/") else self._chart.folder
        else:
            raise UnavailableError(f"its values file {without_credentials(reference)} is not in the repository")
        path = tree.resolve(folder, name.lstrip("/"))
        paths = [path] if tree.entry(path) is Entry.FILE else []
        if not paths and (wildcard := re.search(r"[*?\[]", path)):
            below = tree.walk(posixpath.dirname(path[: wildcard.start()]))
            paths = [real for reached, real in sorted(below) if glob_matches(path, reached)]
        if not paths and not may_be_missing:
            raise InputError(f"the values file {tree.shown(path)} does not exist")
        self.ingredients.append(BuildInputs(tree, posixpath.dirname(path), frozenset(paths)))
        return [tree.read(each) for each in paths]


def _setting(parameter: Parameter, environment: Mapping[str, str]) -> Setting:
    text = parameter.value if isinstance(parameter.value, str) else describe(parameter.value)
    text = with_environment(text, environment)
    if not (text.startswith("{") and text.endswith("}")):
        text = re.sub(r"(?<!\\),", r"\\,", text)
    return Setting("set-string" if parameter.force_string else "set", f"{parameter.name}={text}")
