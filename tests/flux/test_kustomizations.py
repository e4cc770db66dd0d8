"""What Flux's own apply and prune code does for a Kustomization, against the plan for the same repository."""

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.flux.appliers import Appliers
from tests.gitops.conftest import repo  # noqa: F401
from tests.gitops.repo import flux_kustomization
from tests.plan.samples import FLUX_FORCE, config_map, deployment, job, marked

pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def tool_folders():
    return [str(tool_path("kustomize").parent)]


@pytest.fixture
def apply(control_plane, flux_apply):
    return Appliers(control_plane, flux_apply)


@pytest.fixture
def planned(repo):  # noqa: F811
    def results(old, new):
        repo.commit(old)
        repo.write(new)
        return {change["kind"]: change["outcome"]["result"] for change in repo.plan().changes}

    return results


def listed(objects):
    return {"apiVersion": "v1", "kind": "List", "items": objects}


def observed(apply, before, error):
    after = apply.stored(before)
    if apply.is_gone(before):
        return "recreated" if after else "lost"
    return "refused" if error else "skipped" if after == before else "applied"


@pytest.mark.parametrize(
    ("old", "new", "spec", "expected"),
    [
        ([deployment()], [deployment(image="app:2", replica=2)], {}, "applied"),
        ([marked(job(), FLUX_FORCE)], [marked(job("app:2"), FLUX_FORCE)], {}, "recreated"),
        # Dry runs go by kind, and the test client makes one at a time.
        (
            [marked(config_map(True, a="1"), FLUX_FORCE), deployment()],
            [marked(config_map(True, a="2"), FLUX_FORCE), deployment("b")],
            {},
            "lost",
        ),
        ([deployment(replicas=1)], [deployment(replicas=2)], {"ignore": "/spec/replicas"}, "skipped"),
        ([job()], [job("app:2")], {"ignore": "/spec/template"}, "refused"),
        ([job()], [job("app:2")], {"ignore": "/spec/template", "force": True}, "recreated"),
    ],
    ids=["unknown field", "forced", "forced beside a failure", "ignored", "ignored lock", "ignored lock under force"],
)
def test_the_first_object_fares_as_planned(apply, planned, namespace, old, new, spec, expected):
    old, new = ([marked(obj, namespace=namespace) for obj in side] for side in (old, new))
    force, ignore = spec.get("force", False), spec.get("ignore", "")
    sync = flux_kustomization("apps", "apps", force=force, ignore=[{"paths": [ignore]}] if ignore else [])
    assert apply.flux(listed(old)) == ""
    before = apply.stored(old[0])

    error = apply.flux(listed(new), f"--ignore={ignore}", force=force)
    results = planned({"cluster/sync.yaml": sync, "apps/all.yaml": old}, {"apps/all.yaml": new})

    assert (results[old[0]["kind"]], observed(apply, before, error)) == (expected, expected), error


def test_an_object_with_no_namespace_is_refused(apply, planned):
    obj = config_map(a="1") | {"metadata": {"name": "web"}}
    old = {"cluster/sync.yaml": flux_kustomization("apps", "apps"), "apps/other.yaml": job()}

    assert "namespace not specified" in apply.flux(obj)
    assert planned(old, {"apps/map.yaml": obj}) == {"ConfigMap": "refused"}


@pytest.mark.parametrize("annotations", [{}, {"kustomize.toolkit.fluxcd.io/prune": "disabled"}])
def test_an_object_that_moves_is_deleted_if_its_old_kustomization_is_quicker(apply, planned, namespace, annotations):
    obj = marked(config_map(a="1"), annotations, namespace=namespace)
    prune, take_over = ["--kustomization=old", "--prune"], ["--kustomization=new"]

    def is_deleted(*steps):
        assert apply.flux(obj, "--kustomization=old") == ""
        before = apply.stored(obj)
        assert [apply.flux(obj, *flags) for flags in steps] == ["", ""]
        return apply.is_gone(before)

    syncs = [flux_kustomization(name, name) for name in ("old", "new")]
    files = {"cluster/sync.yaml": syncs, "old/map.yaml": obj, "old/job.yaml": job(), "new/web.yaml": deployment()}
    results = planned(files, {"old/map.yaml": None, "new/map.yaml": obj})

    assert not is_deleted(take_over, prune)
    assert (is_deleted(prune, take_over), results) == (
        (False, {}) if annotations else (True, {"ConfigMap": "recreated"})
    )


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [("prune", "disabled", "kept"), ("reconcile", "disabled", "deleted"), ("ssa", "Ignore", "deleted")],
)
def test_only_an_annotation_that_is_sent_stops_pruning(apply, planned, namespace, key, value, expected):
    obj = marked(config_map(a="1"), namespace=namespace)
    annotated = marked(obj, {f"kustomize.toolkit.fluxcd.io/{key}": value})
    assert apply.flux(obj, "--kustomization=apps") == ""
    before = apply.stored(obj)

    assert [apply.flux(annotated, "--kustomization=apps", *flags) for flags in ([], ["--prune"])] == ["", ""]
    files = {
        "cluster/sync.yaml": flux_kustomization("apps", "apps"),
        "apps/map.yaml": annotated,
        "apps/job.yaml": job(),
    }

    assert planned(files, {"apps/map.yaml": None}) == {"ConfigMap": expected}
    assert apply.is_gone(before) is (expected == "deleted")
