"""What a HelmRelease's upgrade depends on: the old chart and values, the chart's version, and the cluster."""

import pytest

from fieldlock.documents.write import to_yaml
from fieldlock.model.tool_versions import ToolVersions
from tests.gitops.repo import chart, config_map, flux_kustomization, flux_source, helm, release, resource

RELEASE = "apps/release.yaml"
SUBJECT = "HelmRelease shop/web"
SYNC = {"clusters/prod/sync.yaml": [flux_kustomization(name, f"./{name}") for name in ("apps", "infra")]}
REVISION = {"reconcileStrategy": "Revision"}
SCHEMA = {"web/values.schema.json": '{"properties": {"size": {"enum": ["small"]}}}'}


def local(chart_spec=None, **spec):
    return release(source="GitRepository", chart_spec=chart_spec, **spec)


def fleet(repo, text, own=None, files=None, **options):
    """Commits a release whose chart shows `text` in a ConfigMap."""
    shown = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: shown}}\ndata:\n  text: |-\n    {text}\n"
    infra = {"infra/map.yaml": config_map("infra", "shop"), "apps/map.yaml": config_map("apps", "shop")}
    repo.write({**SYNC, **infra, **chart("web", **options), "web/templates/shown.yaml": shown, **(files or {})})
    repo.commit({RELEASE: own} if own else {})


def shown(repo):
    """On each side that has it."""
    (target,) = repo.inputs().targets
    objects = (each.value for each in (*target.old, *target.new))
    return [each["data"]["text"] for each in objects if each["metadata"]["name"] == "shown"]


def shelves(served=True, description="A shelf."):
    schema = {"openAPIV3Schema": {"type": "object", "description": description}}
    versions = [{"name": "v1beta1", "served": served, "storage": True, "schema": schema}]
    spec = {"group": "depot.example.com", "scope": "Namespaced", "names": {"kind": "Shelf", "plural": "shelves"}}
    name = "shelves.depot.example.com"
    return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, spec={**spec, "versions": versions})


def test_only_a_new_or_reinstalled_release_is_an_install(repo):
    fleet(repo, "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ eq .Release.Revision 1 }}")
    repo.write({RELEASE: local()})
    assert shown(repo) == ["true false true"]
    repo.commit()
    repo.write({RELEASE: local(values={"a": 1})})
    assert shown(repo) == ["false true false"] * 2
    repo.write({RELEASE: local(releaseName="other")})
    news = [each.value for target in repo.inputs().targets for each in target.new]
    assert [each["data"]["text"] for each in news if each["metadata"]["name"] == "shown"] == ["true false true"]


def test_a_chart_that_looks_up_its_password_on_an_upgrade_is_still_planned(repo):
    text = '{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "shop" "db")) }}{{ fail "no password" }}{{ end }}'
    fleet(repo, text, local())
    repo.write({RELEASE: local(values={"app": "shop"})})
    planned = repo.plan()
    assert (planned.actions["Deployment web"], planned.gaps) == ("replace", {})


OPERATOR = resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "operator", "shop", spec=local(name="operator")["spec"])


@pytest.mark.parametrize(
    ("files", "is_served"),
    [
        ({"infra/crd.yaml": shelves()}, True),
        ({"infra/crd.yaml": shelves(served=False)}, False),
        ({"elsewhere/crd.yaml": shelves()}, False),
        ({"web/crds/crd.yaml": shelves()}, True),
        ({"infra/operator.yaml": OPERATOR, **chart("operator", name="operator", templates=[shelves()])}, True),
    ],
    ids=["another Kustomization", "not served", "another target", "its own", "another release"],
)
def test_a_chart_sees_the_crds_of_its_cluster(repo, files, is_served):
    asked = (
        f'{{{{ .Capabilities.APIVersions.Has "depot.example.com/{each}" }}}}' for each in ("v1beta1", "v1beta1/Shelf")
    )
    fleet(repo, " ".join(asked), local(), files)
    repo.write({RELEASE: local(values={"a": 1})})
    assert shown(repo) == ["true true" if is_served else "false false"] * 2


@pytest.mark.parametrize(
    ("spec", "files", "fails"),
    [
        ({}, SCHEMA, True),
        ({"upgrade": {"disableSchemaValidation": True}}, SCHEMA, False),
        ({"install": {"disableSchemaValidation": True}}, SCHEMA, True),
        ({"valuesFrom": [{"kind": "Secret", "name": "absent", "targetPath": "token"}]}, SCHEMA, False),
        ({}, {"web/values.schema.json": '{"properties": {"size": {"$ref": "other.json"}}}'}, False),
    ],
)
def test_values_are_checked_against_the_schema(repo, each_helm, spec, files, fails):
    fleet(repo, "{{ .Values.size }}", local(values={"size": "small"}, **spec), files)
    repo.edit(RELEASE, "small", "huge")
    planned = repo.plan()
    assert (planned.status, "size" in planned.gaps.get(SUBJECT, "")) == (int(fails), fails)
    assert ("ConfigMap shown" in planned.actions) != fails


def test_a_changed_template_with_no_new_version_is_not_applied(repo):
    fleet(repo, "one{{ .Values.a }}", local())
    repo.write({"web/README.md": "The shop."})
    assert repo.plan().gaps == {}
    repo.edit("web/templates/shown.yaml", "one", "two")
    planned = repo.plan()
    assert (planned.status, planned.actions, "has no new version" in planned.gaps[SUBJECT]) == (0, {}, True)
    repo.write({RELEASE: local(values={"a": "b"})})
    assert shown(repo) == ["one", "oneb"]
    # A HelmChart whose spec changes is packaged anew.
    repo.write({RELEASE: local({"interval": "1m"}, values={"a": "b"})})
    assert shown(repo) == ["one", "twob"]
    repo.write({RELEASE: local()})
    repo.edit("web/Chart.yaml", "1.0.0", "1.0.1")
    assert (shown(repo), repo.plan().gaps) == (["one", "two"], {})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {}, ["1.0.0", "1.0.0"]),
        (REVISION, REVISION, ["1.0.0+old-revision", "1.0.0+new-revision"]),
        ({"valuesFiles": ["web/values.yaml"]}, {"valuesFiles": ["web/values.yaml"]}, ["1.0.0+1", "1.0.0+1"]),
        ({"valuesFiles": ["web/values.yaml"]}, {"valuesFiles": ["./web/values.yaml"]}, ["1.0.0+1", "1.0.0+2"]),
        ({}, {**REVISION, "valuesFiles": ["web/values.yaml"]}, ["1.0.0", "1.0.0+new-revision.2"]),
    ],
)
def test_the_version_gets_the_commit_and_the_generation(repo, old, new, expected):
    fleet(repo, "{{ .Chart.Version }}", local(old))
    repo.write({RELEASE: local(new, values={"a": 1})})
    assert shown(repo) == expected


def test_the_version_of_an_oci_chart_gets_its_digest(repo, charts, registry):
    for version in ("1.0.0", "2.0.0"):
        registry.push(charts.publish(version, templates=[config_map("shown", text="{{ .Chart.Version }}")]))
    url, reference = f"oci://{registry.host}/charts/web", {"kind": "OCIRepository", "name": "web"}
    source = flux_source("OCIRepository", "web", "shop", url=url, insecure=True, ref={"tag": "1.0.0"})
    repo.commit({**SYNC, "infra/oci.yaml": source, RELEASE: release(chartRef=reference)})
    repo.write({RELEASE: release(chartRef=reference, values={"a": 1})})
    assert shown(repo) == ["1.0.0+old-revision"] * 2
    repo.edit("infra/oci.yaml", "1.0.0", "2.0.0")
    assert shown(repo) == ["1.0.0+old-revision", "2.0.0+new-revision"]


@pytest.mark.parametrize(
    ("spec", "action"),
    [({}, "update"), ({"install": {"serverSideApply": False}}, None), ({"upgrade": {"crds": "Skip"}}, None)],
)
def test_by_default_crds_are_created_and_updated_only_by_server_side_apply(repo, spec, action):
    def changed():
        planned = (each for each in repo.plan().changes if each["kind"] == "CustomResourceDefinition")
        return [each["action"] for each in planned if (each["outcome"] or {}).get("result") != "skipped"]

    fleet(repo, "text", local(REVISION, **spec))
    repo.write({"web/crds/all.yaml": [shelves(), config_map("stray")]})
    assert changed() == ([] if "upgrade" in spec else ["create"])
    assert "ConfigMap stray" not in repo.plan().actions
    repo.commit()
    repo.write({"web/crds/all.yaml": shelves(description="A rack.")})
    assert changed() == [action] * bool(action)


def path(key, target):
    return {"kind": "ConfigMap", "name": "values", "valuesKey": key, "targetPath": target}


FILE = {"kind": "ConfigMap", "name": "values"}


@pytest.mark.parametrize(
    ("references", "inline", "expected"),
    [
        ([path("word", "a.b"), FILE], {}, "{b: file}"),
        ([FILE, path("word", "a.b")], {}, "{b: path}"),
        ([path("word", "a.b")], {"a": {"b": "inline"}}, "{b: path}"),
        ([path("word", "a")], {"a": "inline"}, "inline"),
        ([path("number", "a.b")], {}, "{b: 2000000}"),
        ([{**path("list", "a"), "literal": True}], {}, "{x,y}"),
    ],
)
def test_the_order_of_values(repo, references, inline, expected):
    data = {"values.yaml": "a: {b: file}", "word": "path", "number": "2000000", "list": "{x,y}"}
    text = '{{ if kindIs "map" .Values.a }}{b: {{ .Values.a.b }}}{{ else }}{{ .Values.a }}{{ end }}'
    fleet(repo, text, files={"infra/values.yaml": config_map("values", "shop", **data)})
    repo.write({RELEASE: local(valuesFrom=references, values=inline)})
    assert shown(repo) == [expected]


@pytest.mark.parametrize(
    ("data", "reason"),
    [({"other": "a"}, "ConfigMap values has no key word"), ({"word": "a,b"}, "a comma or a brace needs a backslash")],
)
def test_values_that_flux_cannot_take_fail(repo, data, reason):
    fleet(
        repo,
        "text",
        local(valuesFrom=[path("word", "a")]),
        {"infra/values.yaml": config_map("values", "shop", word="a")},
    )
    repo.write({"infra/values.yaml": config_map("values", "shop", **data)})
    planned = repo.plan()
    assert (planned.status, reason in planned.gaps[SUBJECT]) == (1, True)


@pytest.mark.parametrize(
    "text",
    [
        to_yaml(local(valuesFrom=[FILE], postRenderers="text")),
        to_yaml(release(valuesFrom=[FILE])),
        f"{to_yaml(local(valuesFrom=[FILE]))}\tbroken",
    ],
    ids=["wrong type", "no source", "not YAML"],
)
@pytest.mark.parametrize("file", [RELEASE, "clusters/prod/release.yaml"])
def test_a_release_that_cannot_be_read_is_a_gap_when_its_values_change(repo, text, file):
    fleet(
        repo, "text", files={file: text, "infra/values.yaml": config_map("values", "shop", **{"values.yaml": "a: b"})}
    )
    repo.edit("infra/values.yaml", "a: b", "a: c")
    planned = repo.plan()
    assert (planned.status, len(planned.gaps)) == (0, 1)


@pytest.mark.parametrize(("version", "is_patched"), [("2.7", False), ("2.9", True)])
def test_hooks_are_post_rendered_from_flux_2_8_on(repo, version, is_patched):
    hook = config_map("hook")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    fleet(repo, "text", templates=[hook])
    repo.write({RELEASE: local(commonMetadata={"labels": {"team": "shop"}})})
    objects = repo.inputs(tool_versions=ToolVersions(flux=version)).targets[0].new
    labelled = {each.value["metadata"]["name"] for each in objects if "labels" in each.value["metadata"]}
    assert labelled == {"web", "shown", *["hook"] * is_patched}


@pytest.mark.parametrize("preserves", [True, False])
def test_values_are_those_of_a_real_upgrade(repo, each_helm, control_plane, namespace, preserves):
    def upgrade(values):
        repo.write({"../values.yaml": values})
        options = [f"--kubeconfig={control_plane.kubeconfig}", f"--namespace={namespace}", "--values=../values.yaml"]
        helm("upgrade", "--install", "web", "web", *options, "--reuse-values" if preserves else "--reset-values")
        repo.write({RELEASE: local(values=values, upgrade={"preserveValues": preserves})})

    subchart = {"web/charts/part/Chart.yaml": {"apiVersion": "v2", "name": "part", "version": "1.0.0"}}
    files = {**subchart, "web/charts/part/values.yaml": {"size": 1}}
    fleet(repo, "{{ toJson .Values }} {{ .Release.IsUpgrade }}", files=files, values="{app: web, default: old}")
    upgrade({"gone": "old", "both": {"a": "old", "b": "old"}, "nulled": "old"})
    repo.commit()
    repo.write(chart("web", version="2.0.0", values="{app: web, default: new, added: new}"))
    repo.write({"web/charts/part/values.yaml": {"size": 2, "added": "new"}})
    upgrade({"both": {"a": "new"}, "nulled": None})
    stored = control_plane.kubectl(
        "get", "configmap/shown", f"--namespace={namespace}", "--output=jsonpath={.data.text}"
    )
    assert shown(repo)[1] == stored.stdout
