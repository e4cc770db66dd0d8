"""The lock on a KubeadmControlPlaneTemplate. It is in Python, since the values that it ignores are never stored."""

from collections.abc import Iterator

from fieldlock.model.findings import Finding, Severity
from fieldlock.model.objects import version_of
from fieldlock.model.paths import parse_path
from fieldlock.model.rules import Change
from fieldlock.model.values import ABSENT, Json, JsonObject, differences, value_at, with_value
from fieldlock.policy.comparisons import ValueComparison
from fieldlock.policy.policy import TEMPLATE_SPEC

_FORMER_DEFAULTS = {
    "kubeadmConfigSpec.format": "cloud-config",
    "kubeadmConfigSpec.initConfiguration.nodeRegistration.imagePullPolicy": "IfNotPresent",
    "kubeadmConfigSpec.joinConfiguration.nodeRegistration.imagePullPolicy": "IfNotPresent",
    "kubeadmConfigSpec.joinConfiguration.discovery.file.kubeConfig.user.exec.apiVersion": (
        "client.authentication.k8s.io/v1"
    ),
}
_FORMER_STRATEGY = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}
_STRATEGY = ("rollout", "strategy")
# The webhook judges v1beta2, which does not have these.
_ONLY_IN_V1BETA1 = (
    "useExperimentalRetryJoin",
    *(f"clusterConfiguration.{key}" for key in ("networking", "kubernetesVersion", "clusterName")),
    *(f"{part}Configuration.{key}" for part in ("cluster", "init", "join") for key in ("apiVersion", "kind")),
)


def spec_stays(change: Change) -> Iterator[Finding]:
    if change.old is None or change.new is None or change.old is change.new:
        return
    if version_of(change.old) != version_of(change.new):
        message = "cannot be judged: the change is accepted only if the spec means the same in both API versions"
        yield Finding(path=("apiVersion",), rule="", message=message, severity=Severity.WARNING)
        return
    old, new = _compared(change.old), _compared(change.new)
    if value_at(new, _STRATEGY) is ABSENT and value_at(old, _STRATEGY) == _FORMER_STRATEGY:
        old = with_value(old, _STRATEGY, ABSENT)
    for leaf in differences(old, new, TEMPLATE_SPEC, equal=ValueComparison(("emptyIsAbsent",)).equal):
        yield Finding(path=leaf.path, rule="", message="cannot be changed after creation", old=leaf.old, new=leaf.new)


def _compared(template: JsonObject) -> Json:
    spec = value_at(template, TEMPLATE_SPEC, {})
    ignored = [path for path, default in _FORMER_DEFAULTS.items() if value_at(spec, parse_path(path)) == default]
    for path in (*ignored, *(f"kubeadmConfigSpec.{each}" for each in _ONLY_IN_V1BETA1)):
        if value_at(spec, parse_path(path)) is not ABSENT:
            spec = with_value(spec, parse_path(path), ABSENT)
    return spec
