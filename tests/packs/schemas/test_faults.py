"""Which faults block, given that the user's release may not be the catalogue's."""

import subprocess
import sys

import pytest

from fieldlock.model.findings import Action
from fieldlock.model.objects import Manifest
from fieldlock.model.targets import Target
from fieldlock.model.values import with_value
from fieldlock.policy.policy_set import PolicySet
from oracle.planner import Planner
from tests.kube.crd.widgets import crd_of, record
from tests.objects import aks_pool, make
from tests.packs.schemas.samples import found, gateway_class, plan, release, sync
from tests.plan.samples import ORIGIN, item

ROUTE = "gateway.networking.k8s.io/v1"
LISTENER = {"name": "web", "port": 80, "protocol": "HTTP"}


def monitor(**endpoint):
    return make("monitoring.coreos.com/v1", "ServiceMonitor", selector={}, endpoints=[endpoint])


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (sync(), []),
        (sync(prune=None), ["error spec.prune"]),
        (sync(prune="yes"), ["error spec.prune"]),
        (sync(postBuild={"substitute": {"size": 3}}), ["error spec.postBuild.substitute.size"]),
        (sync(targetNamspace="shop"), ["error spec.targetNamspace"]),
        (sync(deletionPolicy="orphan"), ["error spec.deletionPolicy"]),
        (sync(deletionPolicy="Archive"), ["warning spec.deletionPolicy"]),
        (sync(schedule="daily"), ["warning spec.schedule"]),
        (sync(sourceRef=None, sourceRefs=[]), ["warning spec.sourceRefs", "warning spec.sourceRef"]),
        (sync(targetNamespace="a" * 64), ["warning spec.targetNamespace"]),
        (sync(name="Not_A_Name"), ["error metadata.name"]),
        (sync(prune="<path:secret/data/flux#prune>"), []),
        (sync(prune="${PRUNE}"), []),
        (sync() | {"status": {"anything": 1}}, []),
        (with_value(sync(), ("spec", "patches"), None), []),
        (release(values={"anything": [None]}), []),
        (release("v2beta2"), ["warning apiVersion"]),
        (release("v2beat2"), ["error apiVersion"]),
        (release() | {"kind": "HelmRelase"}, ["error kind"]),
        (make(ROUTE, "Gateway", gatewayClassName="a", listeners=[LISTENER] * 2), ["error spec.listeners[1]"]),
        (
            make("cluster.x-k8s.io/v1beta2", "Machine", clusterName="a", bootstrap={}),
            ["warning spec.infrastructureRef"],
        ),
        (make("argoproj.io/v1alpha1", "WorkflowTemplate", entrypoint=1), ["warning spec.entrypoint"]),
        (monitor(scheme="Https"), ["warning spec.endpoints[0].scheme"]),
        (monitor(scheme="htpps"), ["error spec.endpoints[0].scheme"]),
        (aks_pool(scaleDownMode="Archive"), ["error spec.scaleDownMode"]),
    ],
)
def test_a_creation(new, expected):
    assert found(plan(None, new)) == expected


@pytest.mark.parametrize("new", [release("v3"), release("v2beta3"), release() | {"kind": "HelmReleaseSet"}])
def test_a_version_or_kind_that_may_be_newer_is_not_checked(new):
    verdict = plan(None, new)
    assert (verdict.action, verdict.checked) == (Action.CREATE, False)


def test_a_cluster_scoped_object_is_paired_across_a_version_that_is_not_known():
    assert plan(gateway_class(), gateway_class(version="v2")).action is Action.UPDATE


def test_a_fault_that_old_has_too_is_a_warning_and_a_doubtful_one_is_not_repeated():
    sloppy = {"interval": None, "prun": True, "deletionPolicy": "Archive"}
    assert found(plan(sync(**sloppy), sync(**sloppy, path="./a"))) == ["warning spec.prun", "warning spec.interval"]


def test_a_fault_that_old_has_too_does_not_make_a_replacement_invalid():
    assert plan(gateway_class(descripton="a"), gateway_class("example.com/b", descripton="a")).action is Action.REPLACE


def test_a_misspelt_kind_that_old_has_too_is_a_warning():
    old, new = (release(interval=interval) | {"kind": "HelmRelase"} for interval in ("1m", "2m"))
    assert found(plan(old, new)) == ["warning kind"]


def test_a_renamed_object_keeps_its_faults_without_blocking():
    old, new = ([Manifest(sync(name=name, interval=None), ORIGIN)] for name in ("before", "after"))
    created, _ = Planner().plan(Target(old=old, new=new))
    assert (created.verdict.action, found(created.verdict)) == (Action.CREATE, ["warning spec.interval"])


def test_a_field_of_the_old_version_is_a_new_fault_in_the_next():
    old, new = (release(version, chart={"spec": {"valuesFile": "a"}}) for version in ("v2beta1", "v2"))
    assert "error spec.chart.spec.valuesFile" in found(plan(old, new))


def test_writing_out_a_default_changes_nothing():
    assert plan(sync(), sync(force=False)).action is Action.UNCHANGED


def test_a_null_among_a_releases_values_is_a_change():
    assert plan(release(values={"a": 1}), release(values={"a": 1, "b": None})).action is Action.UPDATE


def test_an_emptied_map_is_refused_unless_it_has_no_type():
    old, new = (sync(postBuild={"substitute": values}) for values in ({"a": "b"}, {}))
    assert (plan(old, new).action, found(plan(old, new))) == (Action.REJECT, ["error spec.postBuild.substitute"])
    assert found(plan(old, sync())) == []
    assert found(plan(release(values={"a": 1}), release(values={}))) == []


def test_a_new_null_matters_only_to_server_side_apply():
    new = with_value(sync(), ("spec", "patches"), None)
    blocks = {by: item(sync(), new, by, force=True).outcome is not None for by in ("flux", "kubectl")}
    assert blocks == {"flux": True, "kubectl": False}


def test_a_crd_at_hand_replaces_the_catalogue():
    names = {"kind": "Kustomization", "plural": "kustomizations"}
    crd = crd_of(record(own={"type": "string"}), group="kustomize.toolkit.fluxcd.io", names=names)
    manifests = [Manifest(sync() | {"spec": {"own": "a"}}, ORIGIN)]

    with_crd, without = (Planner(PolicySet(), crds).plan(Target(old=[], new=manifests))[0] for crds in ([crd], []))

    assert (with_crd.checked_by, with_crd.verdict.findings) == (("crd",), ())
    assert without.checked_by[0].startswith("catalogue flux kustomize-controller 1.")
    assert without.verdict.findings


def test_a_crd_that_arrives_does_not_meet_the_catalogues_defaults():
    names = {"kind": "Kustomization", "plural": "kustomizations"}
    crd = crd_of(record(own={"type": "string"}), group="kustomize.toolkit.fluxcd.io", names=names)
    crd["metadata"]["name"] = "kustomizations.kustomize.toolkit.fluxcd.io"
    untouched = Manifest(sync() | {"spec": {"own": "a"}}, ORIGIN)

    change, _ = Planner().plan(Target(old=[untouched], new=[untouched, Manifest(crd, ORIGIN)]))

    assert (change.verdict.action, change.verdict.findings) == (Action.UNCHANGED, ())


@pytest.mark.parametrize(
    ("obj", "unwanted"), [(sync(), "fieldlock.cel.library"), (make("example.com/v1", "Widget"), "schemas.tables")]
)
def test_a_plan_loads_only_what_it_needs(obj, unwanted):
    script = f"from oracle.planner import Planner; import sys; Planner().plan_pair(None, {obj}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "fieldlock.packs.schemas.source" in loaded
    assert unwanted not in loaded
