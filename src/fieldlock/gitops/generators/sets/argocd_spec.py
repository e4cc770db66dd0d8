"""The fields of an ApplicationSet, and the settings of its controller."""

import re
from typing import Final, Literal, NamedTuple

from msgspec import field

from fieldlock.gitops.builds import Scope
from fieldlock.gitops.generators.argocd.spec import IgnoredDifference
from fieldlock.gitops.generators.sets.label_selector import LabelSelector
from fieldlock.gitops.generators.specs import PartialSpec
from fieldlock.inputs.tree import Tree
from fieldlock.model.values import JsonObject

NEED_AN_API: Final = ("scmProvider", "pullRequest", "clusterDecisionResource", "plugin")
_SETTING: Final = "applicationsetcontroller."


class GitPattern(PartialSpec, frozen=True):
    path: str
    exclude: bool = False


class GitGenerator(PartialSpec, frozen=True):
    repo_url: str = field(default="", name="repoURL")
    revision: str = ""
    directories: tuple[GitPattern, ...] = ()
    files: tuple[GitPattern, ...] = ()
    path_param_prefix: str = ""
    values: dict[str, str] = field(default_factory=dict)


class ClusterGenerator(PartialSpec, frozen=True):
    selector: LabelSelector = field(default_factory=LabelSelector)
    flat_list: bool = False
    values: dict[str, str] = field(default_factory=dict)


class CombiningGenerator(PartialSpec, frozen=True):
    """A matrix or a merge. Its children stay as written, since a matrix fills in the second as a template."""

    generators: tuple[JsonObject, ...] = ()
    merge_keys: tuple[str, ...] = ()


class ListGenerator(PartialSpec, frozen=True):
    elements: tuple[JsonObject, ...] = ()
    elements_yaml: str = ""


class _SetSyncPolicy(PartialSpec, frozen=True):
    preserve_resources_on_deletion: bool = False
    applications_sync: str | None = None


class ApplicationSetSpec(PartialSpec, frozen=True):
    generators: tuple[JsonObject, ...] = ()
    template: JsonObject = field(default_factory=dict)
    template_patch: str | None = None
    go_template: bool = False
    go_template_options: tuple[
        Literal["missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"], ...
    ] = ()
    sync_policy: _SetSyncPolicy = _SetSyncPolicy()
    ignore_application_differences: tuple[IgnoredDifference, ...] = ()


class ControllerSettings(NamedTuple):
    """As argocd-cmd-params-cm or the values of Argo CD's chart give them, if the whole repository agrees."""

    policy: str
    may_override_policy: bool
    has_new_globbing: bool

    def policy_for(self, spec: ApplicationSetSpec) -> str:
        return (self.may_override_policy and spec.sync_policy.applications_sync) or self.policy or "sync"


def controller_settings(scope: Scope) -> ControllerSettings:
    tree = scope.repository.tree
    return scope.tools.once(("applicationset controller", tree), lambda: _written_in(tree))


def _written_in(tree: Tree) -> ControllerSettings:
    text = "\n".join(map(tree.index.text, tree.index.mentioning(_SETTING)))

    def setting(name: str) -> str:
        values = set(re.findall(rf"""(?m)^[^#\n]*{re.escape(_SETTING + name)}["']?: *["']?([\w-]+)""", text))
        return values.pop() if len(values) == 1 else ""

    policy = setting("policy")
    may_override = {"true": True, "false": False}.get(setting("enable.policy.override"), not policy)
    return ControllerSettings(policy, may_override, setting("enable.new.git.file.globbing") == "true")
