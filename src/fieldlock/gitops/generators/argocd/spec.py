"""The fields of an Application that bear on what it applies."""

import re

from msgspec import field
from msgspec.structs import replace

from fieldlock.appliers.applier import pointer_path
from fieldlock.appliers.argocd import IN_CLUSTER
from fieldlock.gitops.generators.specs import PartialSpec
from fieldlock.model.paths import FieldPath
from fieldlock.model.values import Json, JsonObject

CLUSTER_VARIABLE_PREFIX = "${UNKNOWN_CLUSTER_"
"""How a value starts that an ApplicationSet takes from a cluster, and that is not known."""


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
    skip_tests: bool = False
    skip_schema_validation: bool = False
    pass_credentials: bool = False
    version: str = ""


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
    force_common_labels: bool = False
    common_annotations: dict[str, str] = field(default_factory=dict)
    common_annotations_envsubst: bool = False
    force_common_annotations: bool = False
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()
    version: str = ""

    @property
    def is_empty(self) -> bool:
        """The options that only qualify another one do not count."""
        qualifiers = ("label_", "force_", "common_annotations_envsubst")
        return not any(getattr(self, name) for name in self.__struct_fields__ if not name.startswith(qualifiers))


class DirectorySource(PartialSpec, frozen=True):
    recurse: bool = False
    include: str = ""
    exclude: str = ""
    disable_extension_filter: bool = False
    jsonnet: JsonObject = field(default_factory=dict)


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
    def types(self) -> list[str]:
        """The tools that it has options for. Options that are all empty do not choose one."""
        directory = self.directory or DirectorySource()
        chosen = {
            "kustomize": self.kustomize is not None and not self.kustomize.is_empty,
            "helm": self.helm not in (None, HelmSource()),
            "directory": replace(directory, jsonnet={}) != DirectorySource() or any(directory.jsonnet.values()),
            "plugin": self.plugin is not None,
        }
        return [name for name, is_chosen in chosen.items() if is_chosen]

    @property
    def pinned_revision(self) -> str | None:
        """The revision, if it looks like a commit or a version rather than a branch."""
        revision = str(self.target_revision)
        return revision if re.fullmatch(r"[0-9a-f]{7,64}|refs/tags/.+|[v^~>=< ]*\d+\.[\d*x].*", revision) else None

    @property
    def is_oci(self) -> bool:
        return self.repo_url.startswith("oci://")

    @property
    def branch(self) -> str:
        is_git = not self.chart and not self.is_oci
        return str(self.target_revision) if is_git and not self.pinned_revision else ""


class Destination(PartialSpec, frozen=True):
    server: str = ""
    name: str = ""
    namespace: str = ""

    @property
    def cluster(self) -> str:
        cluster = self.name or self.server.rstrip("/")
        return "" if cluster in ("", *IN_CLUSTER) else cluster.removeprefix("https://")


class SyncPolicy(PartialSpec, frozen=True):
    sync_options: tuple[str, ...] = ()


class IgnoredDifference(PartialSpec, frozen=True):
    group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    json_pointers: tuple[str, ...] = ()
    jq_path_expressions: tuple[str, ...] = ()

    @property
    def paths(self) -> list[FieldPath]:
        """A jq expression counts only if it is a plain path."""
        plain = [text.replace(".", "/") for text in self.jq_path_expressions if re.fullmatch(r"(\.\w+)+", text)]
        return [*map(pointer_path, (*self.json_pointers, *plain))]


class _Hydrator(PartialSpec, frozen=True):
    dry_source: Source | None = None


class ApplicationSpec(PartialSpec, frozen=True):
    project: str = "default"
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
