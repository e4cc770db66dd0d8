import base64
import subprocess

import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import chart, claim, config_map, flux_kustomization, flux_source, job, plan, release, resource

RELEASE = "apps/release.yaml"
SUBJECT = "HelmRelease shop/web"


@pytest.fixture
def fleet(repo, charts):
    """A cluster whose chart repository is applied by another Kustomization than its release."""
    charts.publish("1.0.0")
    repo.commit(
        {
            "clusters/prod/sync.yaml": [flux_kustomization(name, f"./{name}") for name in ("apps", "sources")],
            "sources/charts.yaml": flux_source("HelmRepository", "charts", url=charts.url),
            RELEASE: release(),
        }
    )
    return repo


def test_a_bump_that_changes_a_selector_points_at_the_version(fleet, charts):
    charts.publish("2.0.0", app="renamed")
    fleet.edit(RELEASE, "1.0.0", "2.0.0")
    planned = fleet.plan()
    assert planned.actions == {"HelmRelease web": "update", "Deployment web": "replace"}
    assert planned.line_of("Deployment") == (RELEASE, 'version: "2.0.0"')
    sync = fleet.objects()["Deployment shop/web"].sync
    assert (planned.status, sync.applier, sync.through) == (1, "helm", SUBJECT)


def test_offline_pulls_nothing_and_uses_the_cache(fleet, charts):
    charts.publish("2.0.0", app="renamed")
    fleet.edit(RELEASE, "1.0.0", "2.0.0")
    planned = fleet.plan("--offline")
    assert (planned.status, charts.requests) == (0, [])
    assert "2.0.0 is not in the cache" in planned.gaps[SUBJECT]
    assert fleet.plan("--offline", "--strict").status == 1
    fleet.plan()
    charts.requests.clear()
    assert [fleet.plan(*flag).actions["Deployment web"] for flag in (["--offline"], [])] == ["replace", "replace"]
    assert charts.requests == []


def test_a_release_that_did_not_change_in_effect_is_not_pulled(fleet, charts):
    fleet.write({RELEASE: release(interval="5m"), "apps/map.yaml": config_map("other")})
    assert (fleet.plan().gaps, charts.requests) == ({}, [])


def test_a_version_that_cannot_be_pulled_is_a_gap_and_deletes_nothing(fleet):
    fleet.edit(RELEASE, "1.0.0", "9.9.9")
    planned = fleet.plan()
    assert planned.actions == {"HelmRelease web": "update"}
    assert "could not be pulled" in planned.gaps[SUBJECT]


def test_pulls_with_the_credentials_of_the_users_helm(fleet, charts):
    charts.authorization = f"Basic {base64.b64encode(b'ci:pass').decode()}"
    fleet.write({RELEASE: release(values={"app": "shop"})})
    assert "401" in fleet.plan().gaps[SUBJECT]
    subprocess.run(["helm", "repo", "add", "own", charts.url, "--username=ci", "--password=pass"], check=True)
    assert fleet.plan().line_of("Deployment") == (RELEASE, "values:")


@pytest.mark.parametrize("field", ["tag", "digest"])
def test_a_bump_of_an_oci_repository_reaches_its_release(fleet, charts, registry, field):
    digests = registry.push(charts.publish("1.1.0")), registry.push(charts.publish("2.0.0", app="renamed"))
    old, new = digests if field == "digest" else ("1.1.0", "2.0.0")
    source = flux_source(
        "OCIRepository", "web", "shop", url=f"oci://{registry.host}/charts/web", insecure=True, ref={field: old}
    )
    fleet.commit({"sources/oci.yaml": source, RELEASE: release(chartRef={"kind": "OCIRepository", "name": "web"})})
    fleet.edit("sources/oci.yaml", old, new)
    planned = fleet.plan()
    assert planned.gaps == {}
    assert planned.line_of("Deployment") == (
        "sources/oci.yaml",
        f'{field}: "{new}"' if field == "tag" else f"{field}: {new}",
    )


def test_a_chart_of_the_repository_is_templated_with_its_release(fleet):
    chart_spec = {"valuesFiles": ["charts/prod.yaml"], "reconcileStrategy": "Revision"}
    own = release(source="GitRepository", name="./charts/web", chart_spec=chart_spec)
    fleet.commit({**chart("charts/web", values="app: unused\n"), "charts/prod.yaml": "app: prod\n", RELEASE: own})
    fleet.write({"charts/web/values.yaml": "app: still-unused\n"})
    assert fleet.plan().actions == {}
    fleet.commit()
    fleet.write({"charts/prod.yaml": "app: other\n"})
    planned = fleet.plan()
    assert (planned.actions, planned.targets) == ({"Deployment web": "replace"}, {"clusters/prod"})
    assert planned.changes[0]["findings"][0]["file"] == "charts/web/templates/deployment.yaml"


def test_values_in_order_then_post_renderers(fleet, charts):
    shown = config_map(
        "shown", text="{{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ .Values.d.e }} {{ .Values.f }}"
    )
    charts.publish("2.0.0", values="{app: web, a: chart, b: chart, c: chart}", templates=[shown])
    patch = {"patch": "- {op: add, path: /spec/replicas, value: 7}", "target": {"kind": "Deployment"}}
    references = [
        {"kind": "ConfigMap", "name": "values"},
        {"kind": "ConfigMap", "name": "values", "valuesKey": "one", "targetPath": "d.e"},
        {"kind": "Secret", "name": "absent", "optional": True},
        {"kind": "Secret", "name": "in-the-cluster", "valuesKey": "token", "targetPath": "f"},
    ]
    renderers = [{"kustomize": {"patches": [patch], "images": [{"name": "web", "newTag": "9"}]}}]
    own = release(
        "2.0.0", targetNamespace="store", values={"c": "inline"}, valuesFrom=references, postRenderers=renderers
    )
    fleet.commit(
        {"sources/values.yaml": config_map("values", "shop", one="set", **{"values.yaml": "{b: map, c: map}"})}
    )
    fleet.write({RELEASE: own})
    objects = fleet.objects()
    assert objects["ConfigMap store/shown"].value["data"] == {"text": "chart map inline set ${SECRET}"}
    assert objects["ConfigMap store/shown"].unknown == {("data", "text")}
    spec = objects["Deployment store/store-web"].value["spec"]
    assert (spec["replicas"], spec["template"]["spec"]["containers"][0]["image"]) == (7, "web:9")


def test_a_changed_config_map_reaches_the_release_that_reads_it(fleet):
    values = config_map("values", "shop", **{"values.yaml": "app: one"})
    fleet.commit(
        {"sources/values.yaml": values, RELEASE: release(valuesFrom=[{"kind": "ConfigMap", "name": "values"}])}
    )
    fleet.edit("sources/values.yaml", "one", "two")
    assert fleet.plan().line_of("Deployment") == ("sources/values.yaml", 'values.yaml: "app: two"')


def test_values_from_a_secret_are_never_shown(fleet, charts):
    for version in ("1.1.0", "2.0.0"):
        charts.publish(version, templates=[job(f"run-{version} {{{{ .Values.token }}}}")])
    secret = resource("v1", "Secret", "values", "shop", stringData={"values.yaml": "token: hunter2"})
    fleet.commit({RELEASE: [secret, release("1.1.0", valuesFrom=[{"kind": "Secret", "name": "values"}])]})
    fleet.edit(RELEASE, "1.1.0", "2.0.0")
    planned = fleet.plan()
    assert planned.actions["Job run"] == "replace"
    assert "hunter2" not in planned.output


def test_values_that_are_only_in_the_cluster_are_a_gap_beside_the_result(fleet):
    fleet.write({RELEASE: release(values={"app": "shop"}, valuesFrom=[{"kind": "Secret", "name": "external"}])})
    planned = fleet.plan()
    assert planned.actions["Deployment web"] == "replace"
    assert planned.gaps == {SUBJECT: "it was templated without the values of Secret external"}


@pytest.mark.parametrize(("policy", "action"), [("Skip", None), ("CreateReplace", "update")])
def test_the_crds_folder_is_upgraded_only_on_request(fleet, charts, policy, action):
    for version, description in (("1.1.0", "old"), ("2.0.0", "new")):
        schema = {"openAPIV3Schema": {"type": "object", "description": description}}
        spec = {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Cat", "plural": "cats"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "cats.example.com", spec=spec)
        charts.publish(version, {"crds/cats.yaml": to_yaml(crd)})
    fleet.commit({RELEASE: release("1.1.0", upgrade={"crds": policy})})
    fleet.edit(RELEASE, "1.1.0", "2.0.0")
    assert fleet.plan().actions.get("CustomResourceDefinition cats.example.com") == action


@pytest.mark.parametrize(
    "spec", [{"name": "--untar"}, {"name": "../web"}, {"releaseName": "--help"}, {"version": "--help"}]
)
def test_no_text_of_a_release_becomes_an_option_of_helm(fleet, spec):
    fleet.write({RELEASE: release(**spec)})
    planned = fleet.plan()
    assert (list(planned.gaps), planned.actions) == ([SUBJECT], {"HelmRelease web": "update"})


def test_two_plain_files_are_expanded_too(repo, charts):
    charts.publish("1.0.0")
    charts.publish("2.0.0", app="renamed")
    source = flux_source("HelmRepository", "charts", url=charts.url)
    repo.write({"old.yaml": [source, release("1.x")], "new.yaml": [source, release(">=2.0.0")]})
    planned = plan("old.yaml", "new.yaml")
    assert (planned.line_of("Deployment"), planned.targets) == (("new.yaml", 'version: ">=2.0.0"'), {None})


@pytest.mark.parametrize("change", [{"storageNamespace": "other"}, {"name": "./charts/shop"}])
def test_a_release_that_flux_installs_anew_loses_its_objects(repo, change):
    kept = claim(name="kept")
    kept["metadata"]["annotations"] = {"helm.sh/resource-policy": "keep"}
    before = {"source": "GitRepository", "name": "./charts/web"}
    repo.write(chart("charts/web", templates=[claim(), kept]))
    repo.write(chart("charts/shop", name="shop", app="shop", templates=[claim(), kept]))
    repo.commit({"clusters/prod/sync.yaml": flux_kustomization("apps", "./apps"), RELEASE: release(**before)})
    repo.write({RELEASE: release(**{**before, **change})})
    planned = repo.plan()
    assert sorted((each["name"], each["action"]) for each in planned.changes if each["kind"] != "HelmRelease") == [
        (name, action) for name in ("data", "web") for action in ("create", "delete")
    ]
    assert planned.status == 1
    upgrade = {"chartNameChangeStrategy": "InPlaceUpdate"}
    repo.write({RELEASE: release(source="GitRepository", name="./charts/shop", upgrade=upgrade)})
    assert repo.plan().actions == {"HelmRelease web": "update", "Deployment web": "replace"}
