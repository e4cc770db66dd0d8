"""Objects of the catalogue's kinds, and plans of them by its schemas alone."""

from fieldlock.model.paths import format_path
from fieldlock.packs.load import with_packs
from fieldlock.policy.load import decode_policy
from fieldlock.policy.policy_set import PolicySet
from oracle.planner import Planner
from tests.objects import make
from tests.plan.samples import ORIGIN

plan = Planner(PolicySet()).plan_pair


def sync(**more):
    usual = {"interval": "10m", "prune": True, "sourceRef": {"kind": "GitRepository", "name": "fleet"}}
    return make("kustomize.toolkit.fluxcd.io/v1", "Kustomization", **usual | more)


def release(version="v2", **more):
    return make(f"helm.toolkit.fluxcd.io/{version}", "HelmRelease", **{"interval": "10m"} | more)


def gateway_class(controller="example.com/a", version="v1", **more):
    return make(f"gateway.networking.k8s.io/{version}", "GatewayClass", controllerName=controller, **more)


def found(verdict):
    """Each finding as in `error spec.interval`."""
    return [f"{finding.severity} {format_path(finding.path)}" for finding in verdict.findings]


def overridden(*overrides):
    metadata, spec = {"name": "mine"}, {"overrides": list(overrides)}
    policy = {"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": metadata, "spec": spec}
    return with_packs([decode_policy(policy, ORIGIN)])
