"""The fields of an Application that bear on what it applies."""

import re
from collections.abc import Mapping

from msgspec import field

from fieldlock.gitops.generators.specs import PartialSpec
from fieldlock.model.values import Json, JsonObject

_OWN_CLUSTER = ("", "in-cluster", "https://kubernetes.default.svc")


class Parameter(PartialSpec, frozen=True):
    name: str = ""
    value: Json = ""
    force_string: bool = False
    path: str = ""


class HelmSource(PartialSpec, frozen=True):
    value_files: tuple[str, ...] = ()
    values: Json = ""
    values_object: JsonObject | None = None
    parameters: tuple[Parameter, ...] = ()
    file_parameters: tuple[Parameter, ...] = ()
    release_name: str = ""
    namespace: str = ""
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()
    ignore_missing_value_files: bool = False
    skip_crds: bool = False


class KustomizeSource(PartialSpec, frozen=True):
    name_prefix: str = ""
    name_suffix: str = ""
    namespace: str = ""
    images: tuple[str, ...] = ()
    replicas: tuple[JsonObject, ...] = ()
    patches: tuple[JsonObject, ...] = ()
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False
    common_labels: dict[str, str] = field(default_factory=dict)
    label_without_selector: bool = False
    label_include_templates: bool = False
    common_annotations: dict[str, str] = field(default_factory=dict)


class DirectorySource(PartialSpec, frozen=True):
    recurse: bool = False
    include: str = ""
    exclude: str = ""


class Source(PartialSpec, frozen=True):
    repo_url: str = field(default="", name="repoURL")
    target_revision: Json = ""
    path: str = ""
    chart: str = ""
    ref: str = ""
    helm: HelmSource | None = None
    kustomize: KustomizeSource | None = None
    directory: DirectorySource | None = None
    plugin: JsonObject | None = None

    @property
    def pinned_revision(self) -> str | None:
        """The revision, if it looks like a commit or a version rather than a branch."""
        revision = str(self.target_revision)
        return revision if re.fullmatch(r"[0-9a-f]{7,64}|refs/tags/.+|[v^~>=< ]*\d+\.[\d*x].*", revision) else None

    @property
    def branch(self) -> str:
        is_git = not self.chart and not self.repo_url.startswith("oci://")
        return str(self.target_revision) if is_git and not self.pinned_revision else ""


class Destination(PartialSpec, frozen=True):
    server: str = ""
    name: str = ""
    namespace: str = ""

    @property
    def cluster(self) -> str:
        cluster = self.name or self.server.rstrip("/")
        return "" if cluster in _OWN_CLUSTER else cluster.removeprefix("https://")


class _Automated(PartialSpec, frozen=True):
    prune: bool = False
    enabled: bool = True


class SyncPolicy(PartialSpec, frozen=True):
    automated: _Automated | None = None
    sync_options: tuple[str, ...] = ()

    @property
    def prunes(self) -> bool:
        """Whoever syncs by hand may prune."""
        return self.automated is None or not self.automated.enabled or self.automated.prune


class IgnoredDifference(PartialSpec, frozen=True):
    group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    json_pointers: tuple[str, ...] = ()
    jq_path_expressions: tuple[str, ...] = ()


class _Hydrator(PartialSpec, frozen=True):
    dry_source: Source | None = None


class ApplicationSpec(PartialSpec, frozen=True):
    source: Source | None = None
    sources: tuple[Source, ...] = ()
    source_hydrator: _Hydrator = _Hydrator()
    destination: Destination = Destination()
    sync_policy: SyncPolicy = SyncPolicy()
    ignore_differences: tuple[IgnoredDifference, ...] = ()

    @property
    def all_sources(self) -> tuple[Source, ...]:
        single = self.source_hydrator.dry_source or self.source
        return self.sources or ((single,) if single else ())


def with_environment(text: str, environment: Mapping[str, str]) -> str:
    """Argo CD's build environment. A variable that is not known, such as the commit, is left as `${NAME}`."""
    return re.sub(
        r"\$\$|\$\{(\w+)\}|\$(\w+)",
        lambda found: "$" if found[0] == "$$" else environment.get(name := found[1] or found[2], f"${{{name}}}"),
        text,
    )
