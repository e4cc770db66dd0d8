"""`postBuild` variables, and the release of Flux that decides what becomes of one that is not set."""

import re

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.documents.read import read_documents
from oracle.flux.cli import flux_version, run_flux
from tests.gitops.repo import config_map, deployment, flux_kustomization, flux_source, resource

SYNC = "clusters/prod/apps.yaml"
SUBJECT = "Kustomization flux-system/apps"
FROM_MAP = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
NOT_STRICT = "--feature-gates=StrictPostBuildSubstitutions=false"


@pytest.fixture(scope="session")
def components():
    """`gotk-components.yaml`, as `flux bootstrap` commits it."""
    return run_flux("install", "--export", "--components=source-controller,kustomize-controller").stdout


def sync(**post_build):
    return flux_kustomization("apps", "./apps", targetNamespace="shop", postBuild=post_build)


def instance(version, **spec):
    spec = {"distribution": {"version": version, "registry": "registry.example.com/flux"}, **spec}
    return resource("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "flux-system", spec=spec)


def bootstrapped(components, version, cluster="prod", **kustomization):
    folder = f"clusters/{cluster}/flux-system"
    own = [flux_source("GitRepository", "flux-system"), flux_kustomization("flux-system", f"./clusters/{cluster}")]
    return {
        f"{folder}/gotk-components.yaml": components.replace(f"v{flux_version()}", f"v{version}"),
        f"{folder}/gotk-sync.yaml": own,
        f"{folder}/kustomization.yaml": {"resources": ["gotk-components.yaml", "gotk-sync.yaml"], **kustomization},
    }


def misspelt(repo, files):
    repo.commit({SYNC: sync(substitute={"TIER": "front"}), "apps/web.yaml": deployment("a-${TIER}-z"), **files})
    repo.edit("apps/web.yaml", "TIER", "TEIR")
    return repo.plan()


def test_with_no_version_stated_the_current_release_is_followed_and_named(repo):
    (gap,) = misspelt(repo, {}).report["gaps"]
    assert "TEIR is not set (did you mean TIER?). That fails from Flux 2.9 on" in gap["reason"]
    assert (gap["file"], gap["line"]) == ("apps/web.yaml", 8)


@pytest.mark.parametrize(
    ("files", "is_strict"),
    [
        ({".fieldlock.yaml": {"toolVersions": {"flux": "2.8"}}}, False),
        ({"clusters/prod/flux.yaml": instance("2.7.x")}, False),
        ({"bootstrap/flux.yaml": instance("2.8.3")}, False),
        ({"clusters/prod/flux.yaml": instance("2.x"), "clusters/test/flux.yaml": instance("2.7.x")}, True),
        ({"clusters/prod/flux.yaml": instance("2.9.x", kustomize={"patches": [{"patch": NOT_STRICT}]})}, False),
        ({"clusters/prod/flux.yaml": instance("2.7.x"), ".fieldlock.yaml": {"toolVersions": {"flux": "2.9"}}}, True),
    ],
)
def test_the_version_decides_whether_a_variable_fails_or_is_empty(repo, files, is_strict):
    planned = misspelt(repo, files)
    expected = ({}, [SUBJECT]) if is_strict else ({"Deployment web": "replace"}, [])
    assert (planned.status, planned.actions, list(planned.gaps)) == (1, *expected)


def test_each_cluster_has_the_version_and_the_gates_of_its_components(repo, components):
    operation = f"- {{op: add, path: /spec/template/spec/containers/0/args/-, value: {NOT_STRICT}}}"
    patches = [{"patch": operation, "target": {"kind": "Deployment", "name": "kustomize-controller"}}]
    files = {f"clusters/{name}/apps.yaml": sync(substitute={"TIER": "front"}) for name in ("older", "lenient")}
    files |= bootstrapped(components, "2.9.1") | bootstrapped(components, "2.8.8", "older")
    planned = misspelt(repo, files | bootstrapped(components, "2.9.1", "lenient", patches=patches))
    assert planned.targets == {"clusters/older", "clusters/lenient"}
    assert [gap["target"] for gap in planned.report["gaps"]] == ["clusters/prod"]
    assert "toolVersions" not in planned.gaps[SUBJECT]
    versions = {target.name: target.tool_versions.flux for target in repo.inputs().targets}
    assert versions == {"clusters/older": "2.8.8", "clusters/lenient": "2.9.1"}


def test_an_upgrade_of_flux_finds_the_variables_that_now_fail(repo):
    files = {SYNC: sync(substitute={"A": "b"}), "apps/map.yaml": config_map("script", run="cd ${HOME}")}
    repo.commit({**files, "clusters/prod/flux.yaml": instance("2.8.x")})
    repo.edit("clusters/prod/flux.yaml", "2.8.x", "2.9.x")
    planned = repo.plan()
    assert (planned.status, "HOME is not set" in planned.gaps[SUBJECT]) == (1, True)


def test_a_variable_that_was_already_unset_hides_no_other_change(repo):
    files = {SYNC: sync(substitute={"A": "b"}), "apps/map.yaml": config_map("script", run="cd ${HOME}")}
    repo.commit({**files, "apps/web.yaml": deployment()})
    repo.write({"apps/web.yaml": deployment("shop")})
    planned = repo.plan()
    assert (planned.actions, planned.gaps) == ({"Deployment web": "replace"}, {})


@pytest.mark.parametrize(
    ("post_build", "expected"),
    [
        (FROM_MAP, "${A:=x} $$"),
        ({**FROM_MAP, "substituteStrategy": "Always"}, "x $"),
        ({**FROM_MAP, "substitute": {"B": ""}}, "x $"),
    ],
)
def test_nothing_is_substituted_if_the_sources_are_empty(repo, post_build, expected):
    repo.commit()
    repo.write({SYNC: [sync(**post_build), config_map("vars", "flux-system")]})
    repo.write({"apps/map.yaml": config_map("map", text="${A:=x} $$")})
    assert repo.objects()["ConfigMap shop/map"].value["data"] == {"text": expected}


@pytest.mark.parametrize("is_inline", [True, False])
def test_a_bad_name_fails_though_no_file_has_a_variable(repo, is_inline):
    def cluster(variables):
        own = sync(substitute=variables) if is_inline else sync(**FROM_MAP)
        return {SYNC: [own, config_map("vars", "flux-system", **variables)]}

    repo.commit({**cluster({"SITE": "north"}), "apps/map.yaml": config_map("map")})
    repo.write(cluster({"SITE": "north", "cluster-name": "prod"}))
    planned = repo.plan()
    (gap,) = planned.report["gaps"]
    assert (planned.status, "refuses the variable cluster-name" in gap["reason"]) == (1, True)
    assert (repo.root / SYNC).read_text().split("\n")[gap["line"] - 1].strip() == "cluster-name: prod"


def test_two_objects_may_not_get_one_name(repo):
    repo.commit({SYNC: sync(substitute={"A": "one"}), "apps/maps.yaml": [config_map("${A}"), config_map("two")]})
    repo.edit(SYNC, "A: one", "A: two")
    assert "gives ConfigMap shop/two twice" in repo.plan().gaps[SUBJECT]


def test_the_plan_names_the_objects_that_flux_diff_names(repo, control_plane, namespace, components):
    """With the variables in ConfigMaps of the cluster, which `flux build --dry-run` cannot read."""

    def flux(verb):
        options = [f"--kubeconfig={control_plane.kubeconfig}", f"--namespace={namespace}", "--path=./apps"]
        done = run_flux(verb, "kustomization", "apps", *options, folder=repo.root)
        return done.stdout if verb == "build" else done.stdout + done.stderr

    def with_variables(**data):
        repo.write({"clusters/prod/vars.yaml": config_map("vars", namespace, **data)})
        control_plane.kubectl("apply", "--server-side", "--filename=clusters/prod/vars.yaml").check_returncode()

    sources = [{"kind": "ConfigMap", "name": "weaker"}, *FROM_MAP["substituteFrom"]]
    own = flux_kustomization("apps", "./apps", targetNamespace=namespace, postBuild={"substituteFrom": sources})
    own["metadata"]["namespace"] = namespace
    weaker = config_map("weaker", namespace, APP="unused", SITE="nor\nth")
    objects = [deployment("${APP}"), config_map("site", text="${SITE}"), config_map("tier", text="${TIER:=back}")]
    repo.write({SYNC: [own, weaker], "apps/all.yaml": objects})
    definitions = (each.value for each in read_documents(components.encode(), "flux"))
    install_crd(
        control_plane.client,
        next(each for each in definitions if each["metadata"]["name"].startswith("kustomizations.")),
    )
    control_plane.kubectl("apply", f"--filename={SYNC}").check_returncode()
    with_variables(APP="web")
    apply = ["apply", "--server-side", "--field-manager=kustomize-controller", "--filename=-"]
    control_plane.kubectl(*apply, input=flux("build")).check_returncode()
    repo.commit()

    with_variables(APP="web", SITE="north", TIER="front")
    assert re.findall(r"► (\w+)/\S+/(\S+) (\w+)", flux("diff")) == [("ConfigMap", "tier", "drifted")]
    assert repo.plan().actions == {"ConfigMap vars": "update", "ConfigMap tier": "update"}
    with_variables(APP="shop")
    assert "field is immutable" in flux("diff")
    assert repo.plan().actions == {"ConfigMap vars": "update", "Deployment web": "replace"}
    with_variables(APP="web", **{"site.name": "north"})
    assert "var name is invalid" in flux("diff")
    assert "refuses the variable site.name" in repo.plan().gaps[f"Kustomization {namespace}/apps"]
