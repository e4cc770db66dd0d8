"""What an ApplicationSet expands to, and what becomes of its Applications. It follows Argo CD's source."""

import json
import subprocess
import sys

import pytest

from fieldlock.model.values import value_at
from tests.gitops.repo import URL, application, chart, claim, config_map, deployment, resource

TYPE = "argocd.argoproj.io/secret-type"
FINALIZER = "resources-finalizer.argocd.argoproj.io"
SET = "argocd/set.yaml"


def application_set(*generators, name="{{name}}", info="", server=None, source=None, **spec):
    own = application(**(source or {"path": "web"}), spec={"info": [{"name": "info", "value": info}]})["spec"]
    own["destination"] = {"server": server, "namespace": "shop"} if server else own["destination"]
    template = {"metadata": {"name": name}, "spec": own}
    spec = {"generators": list(generators), "template": template, **spec}
    return resource("argoproj.io/v1alpha1", "ApplicationSet", "all", "argocd", spec=spec)


def listed(*elements, **more):
    return {"list": {"elements": [{"name": each} if isinstance(each, str) else each for each in elements], **more}}


def git(sort, *paths, **more):
    patterns = [{"path": path.removeprefix("!"), "exclude": path.startswith("!")} for path in paths]
    return {"git": {"repoURL": URL, "revision": "HEAD", sort: patterns, **more}}


def clusters(values=None, **labels):
    return {"clusters": {"selector": {"matchLabels": labels}, "values": values or {}}}


def matrix(*generators):
    return {"matrix": {"generators": list(generators)}}


def merge(key, *generators):
    return {"merge": {"mergeKeys": [key], "generators": list(generators)}}


def cluster_secret(name, **labels):
    secret = resource("v1", "Secret", name, "argocd", stringData={"name": name, "server": f"https://{name}.example"})
    secret["metadata"]["labels"] = {TYPE: "cluster", **labels}
    return secret


GO = {"goTemplate": True, "name": "{{ .name }}"}
FILES = {
    "web/map.yaml": config_map("map"),
    "teams/A_b/config.json": '{"name": "a", "size": {"disk": 1000000}, "zones": ["x", "y"]}',
    "teams/c/deep/config.json": '[{"name": "c1"}, {"name": "c2"}]',
    "teams/.hidden/note.txt": "",
    "argocd/clusters.yaml": [cluster_secret("east", env="prod"), cluster_secret("west", env="test")],
}
NOT_TEST = {"matchExpressions": [{"key": "metadata.labels.env", "operator": "NotIn", "values": ["test"]}]}
EXPANSIONS = {
    "unknown tag": (application_set(listed("a"), info="{{ other }}"), {"a": "{{ other }}"}),
    "elementsYaml": (application_set(listed("a", elementsYaml="- name: b")), {"a": "", "b": ""}),
    "folders": (
        application_set(
            git("directories", "teams/*", "!teams/c"), name="{{path.basenameNormalized}}", info="{{path[0]}}"
        ),
        {"a-b": "teams"},
    ),
    "star crosses folders": (application_set(git("files", "teams/*/config.json")), {"a": "", "c1": "", "c2": ""}),
    "flattened file": (
        application_set(git("files", "teams/*.json", "!teams/c"), info="{{size.disk}} {{zones.1}} {{path.filename}}"),
        {"a": "1e+06 y config.json"},
    ),
    "prefix and values": (
        application_set(
            git("files", "teams/A_b/*", pathParamPrefix="team", values={"in": "{{ index .team.path.segments 1 }}"}),
            info="{{ .values.in | normalize }} {{ .size | toYaml }} {{ slugify 5 `One two` }}",
            **GO,
        ),
        {"a": "a-b disk: 1000000 one"},
    ),
    "own cluster": (application_set(clusters()), {"east": "", "west": "", "in-cluster": ""}),
    "cluster selector": (
        application_set(clusters({"at": "{{server}}"}, env="prod"), info="{{values.at}} {{metadata.labels.env}}"),
        {"east": "https://east.example prod"},
    ),
    "post selector": (application_set({**clusters(), "selector": NOT_TEST}, **GO), {"east": "", "in-cluster": ""}),
    "flat list": (
        application_set({"clusters": {"flatList": True}}, goTemplate=True, name="a", info="{{ len .clusters }}"),
        {"a": "3"},
    ),
    "matrix fills its second child": (
        application_set(
            matrix(listed({"env": "test"}), clusters({"both": "{{ .name }}", "one": "{{ .env }}"}, env="{{ .env }}")),
            info="{{ .values }}",
            **GO,
        ),
        {"west": "map[both:west one:test]"},
    ),
    "first child of a matrix wins": (
        application_set(
            matrix(listed({"name": "a", "m": {"x": 1}}), listed({"name": "b", "m": {"y": 2}})), info="{{ .m }}", **GO
        ),
        {"a": "map[x:1 y:2]"},
    ),
    "last child of a merge wins": (
        application_set(
            merge(
                "name",
                clusters({"v": "1"}),
                clusters({"v": "2"}, env="prod"),
                listed({"name": "west", "values": {"v": "3"}}, "x"),
            ),
            info="{{values.v}}",
        ),
        {"east": "2", "west": "3", "in-cluster": "1"},
    ),
    "template of a generator": (
        application_set(
            listed("a", template={"metadata": {"name": "own-{{name}}"}, "spec": {}}), listed("b"), info="x"
        ),
        {"own-a": "x", "b": "x"},
    ),
    "templatePatch": (
        application_set(listed("a"), templatePatch="spec: {info: [{name: n, value: {{ .name | upper }} }]}", **GO),
        {"a": "A"},
    ),
}


@pytest.mark.parametrize(("written", "expected"), EXPANSIONS.values(), ids=EXPANSIONS)
def test_the_applications_of_a_set(repo, written, expected):
    repo.commit(FILES)
    repo.write({SET: written})
    made = [each.value for each in repo.objects().values() if each.value["kind"] == "Application"]
    assert {each["metadata"]["name"]: value_at(each, ("spec", "info", 0, "value")) for each in made} == expected


FAULTS = {
    "two Applications named a": application_set(listed("a", "a")),
    "must be text": application_set(listed({"name": "a", "size": 1})),
    "no key typo": application_set(listed("a"), info="{{ .typo }}", goTemplateOptions=["missingkey=error"], **GO),
    "exactly two": application_set(matrix(listed("a"))),
    "different values": application_set(matrix(listed("a"), listed("b"))),
    "twice": application_set(merge("name", listed("a", "a"), listed())),
    "must give a map": application_set(listed("a"), templatePatch="- a"),
}


@pytest.mark.parametrize(("cause", "written"), FAULTS.items(), ids=FAULTS)
def test_a_set_that_stops_expanding_fails_the_run_and_deletes_nothing(repo, cause, written):
    repo.commit({SET: application_set(listed("a")), "web/claim.yaml": claim()})
    repo.write({SET: written})
    planned = repo.plan()
    assert (planned.status, planned.actions) == (1, {"ApplicationSet all": "update"})
    assert cause in planned.gaps["ApplicationSet argocd/all"]
    assert planned.report["gaps"][0]["file"] == SET


def result_for_claim(planned):
    return next((each["outcome"]["result"] for each in planned.changes if each["name"] == "data"), None)


@pytest.mark.parametrize(
    ("policy", "has_finalizer", "on_removal", "on_deletion"),
    [
        ({}, False, "deleted", "deleted"),
        ({"preserveResourcesOnDeletion": True}, False, "kept", "kept"),
        ({"applicationsSync": "create-update"}, False, "kept", "deleted"),
        ({"applicationsSync": "create-update"}, True, "kept", "kept"),
        ({"applicationsSync": "create-delete"}, True, "deleted", "deleted"),
    ],
)
def test_what_goes_with_an_element_and_with_the_set(repo, policy, has_finalizer, on_removal, on_deletion):
    written = application_set(listed("a"), syncPolicy=policy)
    written["metadata"]["finalizers"] = [FINALIZER] * has_finalizer
    repo.commit({SET: written, "web/claim.yaml": claim()})
    repo.write({SET: {**written, "spec": {**written["spec"], "generators": [listed()]}}})
    assert result_for_claim(repo.plan()) == on_removal
    repo.write({SET: None})
    assert result_for_claim(repo.plan()) == on_deletion


@pytest.mark.parametrize(
    ("own", "of_set", "result"), [("sync", "create-update", "deleted"), ("create-update", None, "kept")]
)
def test_the_policy_of_the_controller_outranks_that_of_a_set(repo, own, of_set, result):
    settings = config_map("argocd-cmd-params-cm", **{"applicationsetcontroller.policy": own})
    policy = {"applicationsSync": of_set}
    repo.commit({SET: [application_set(listed("a"), syncPolicy=policy), settings], "web/claim.yaml": claim()})
    repo.write({SET: [application_set(listed(), syncPolicy=policy), settings]})
    assert result_for_claim(repo.plan()) == result


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [(listed("a"), listed(), "kept"), (git("files", "a.json"), git("files", "b.json"), "deleted")],
)
def test_a_policy_that_comes_with_the_removal_helps_only_if_nothing_can_be_seen_before_it(repo, old, new, result):
    repo.commit({SET: application_set(old), "a.json": '{"name": "a"}', "web/claim.yaml": claim()})
    repo.write({SET: application_set(new, syncPolicy={"applicationsSync": "create-update"})})
    assert result_for_claim(repo.plan()) == result


def test_a_set_that_selects_none_of_the_few_known_clusters_is_a_gap(repo):
    own = cluster_secret("hub")
    own["stringData"]["server"] = "https://kubernetes.default.svc"
    repo.commit({SET: [own, application_set(clusters(env="prod"))]})
    repo.edit(SET, "path: web", "path: other")
    assert "selects no cluster" in repo.plan().gaps["ApplicationSet argocd/all"]


@pytest.mark.parametrize(
    "spec",
    [
        {"syncPolicy": {"applicationsSync": "create-only"}},
        {"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/path"]}]},
    ],
)
def test_an_application_that_is_not_updated_goes_on_syncing_its_old_folder(repo, spec):
    repo.commit(
        {SET: application_set(listed("a"), **spec), "web/a.yaml": deployment(), "other/a.yaml": deployment("b", "b")}
    )
    repo.write({SET: application_set(listed("a"), source={"path": "other"}, **spec), "web/a.yaml": deployment("new")})
    assert repo.plan().actions == {"ApplicationSet all": "update", "Deployment web": "replace"}


@pytest.mark.parametrize(("secret", "result"), [(cluster_secret("east", env="test"), "deleted"), (None, "kept")])
def test_a_cluster_that_is_no_longer_selected_loses_its_objects_unless_it_is_gone(repo, secret, result):
    written = application_set(clusters(env="prod"), server="{{server}}")
    repo.commit({SET: written, "clusters/east.yaml": cluster_secret("east", env="prod"), "web/claim.yaml": claim()})
    repo.write({"clusters/east.yaml": secret})
    assert result_for_claim(repo.plan()) == result


@pytest.mark.parametrize(("old", "new"), [("ab", "a"), ("a", ""), ("", "a")])
def test_registering_a_generated_secret_or_removing_it_deletes_no_objects(repo, old, new):
    def kustomization(names):
        options = {"labels": {TYPE: "cluster"}}
        secrets = [{"name": n, "literals": [f"name={n}", f"server=https://{n}"], "options": options} for n in names]
        return {"argocd/kustomization.yaml": {"resources": ["set.yaml"], "secretGenerator": secrets}}

    repo.commit({SET: application_set(clusters(**{TYPE: "cluster"}), server="{{server}}"), "web/a.yaml": claim()})
    repo.commit(kustomization(old))
    repo.write(kustomization(new))
    planned = repo.plan()
    results = {each["outcome"]["result"] for each in planned.changes if each["name"] == "data"}
    assert (planned.status, results - {"applied"}) == (0, {"kept"})


def test_clusters_come_from_a_snapshot(repo):
    recorded = [{"name": name, "labels": {TYPE: "cluster", "env": name}, "server": f"https://{name}"} for name in "ab"]
    snapshot = {
        "formatVersion": 1,
        "taken": "2026-01-01",
        "kubernetesVersion": "1.34",
        "apis": {},
        "argocdClusters": recorded,
    }
    written = application_set(clusters(env="b"), server="{{server}}")
    repo.commit({SET: written, "web/a.yaml": deployment(), ".fieldlock/hub.json": json.dumps(snapshot)})
    repo.commit({".fieldlock.yaml": "snapshot: .fieldlock/hub.json\n"})
    repo.write({"web/a.yaml": deployment("new")})
    assert repo.plan().targets == {"argocd (b)"}


def test_an_unknown_cluster_has_the_labels_that_its_selector_fixes(repo):
    source = {"path": "charts/web", "helm": {"valueFiles": ["/envs/{{metadata.labels.env}}.yaml"]}}
    written = application_set(
        clusters(env="prod"), clusters(env="test"), name="web-{{name}}", server="{{server}}", source=source
    )
    repo.commit({SET: written, **chart("charts/web"), "envs/prod.yaml": "app: a", "envs/test.yaml": "app: a"})
    repo.write({"envs/prod.yaml": "app: b"})
    planned = repo.plan()
    assert planned.actions == {"Deployment web-${UNKNOWN_CLUSTER_NAME:env=prod}": "replace"}
    assert (planned.targets, planned.gaps) == ({"argocd (unknown cluster with env=prod)"}, {})


def test_a_values_file_that_an_unknown_label_picks_is_a_gap(repo):
    helm = {"valueFiles": ["/envs/{{metadata.labels.env}}.yaml"], "ignoreMissingValueFiles": True}
    written = application_set(clusters(), name="web", server="{{server}}", source={"path": "charts/web", "helm": helm})
    repo.commit({SET: written, **chart("charts/web"), "envs/prod.yaml": "app: a"})
    repo.write({"envs/prod.yaml": "app: b"})
    planned = repo.plan()
    assert (planned.status, [*planned.gaps]) == (0, ["Application argocd/web"])


def test_an_unknown_value_that_changes_nothing_in_the_objects_is_no_gap(repo):
    repo.commit({SET: application_set(clusters(), name="web", info="{{name}}"), "web/a.yaml": deployment()})
    repo.write({SET: application_set(clusters(), name="web", info="{{server}}")})
    assert repo.plan().gaps == {}


def test_a_generator_that_needs_an_api_does_not_hide_the_others(repo):
    repo.commit({SET: application_set(listed("a"), {"plugin": {}}), "web/claim.yaml": claim()})
    repo.write({SET: application_set(listed(), {"plugin": {}})})
    planned = repo.plan()
    assert (result_for_claim(planned), [*planned.gaps.values()]) == ("deleted", ["its plugin generator needs an API"])


def test_what_moves_to_a_generator_that_needs_an_api_is_not_deleted(repo):
    repo.commit({SET: application_set(listed("a")), "web/claim.yaml": claim()})
    repo.write({SET: application_set(listed(), {"plugin": {}})})
    planned = repo.plan()
    assert (result_for_claim(planned), [*planned.gaps]) == (None, ["ApplicationSet argocd/all"])


def test_only_the_application_of_the_changed_folder_is_built(repo):
    written = application_set(git("directories", "apps/*"), name="{{path.basename}}", source={"path": "{{path}}"})
    repo.commit({SET: written, "apps/a/a.yaml": deployment(name="a"), "apps/b/b.yaml": deployment(name="b")})
    repo.write({"apps/a/a.yaml": deployment("new", "a")})
    assert [name for name in repo.objects() if name.startswith("Deployment")] == ["Deployment shop/a"]


def test_a_plan_without_a_set_loads_neither_sets_nor_templates(repo):
    repo.commit({"app.yaml": application(path="web"), "web/a.yaml": deployment()})
    repo.write({"web/a.yaml": deployment("new"), "settings.json": "{}"})
    command = [sys.executable, "-X", "importtime", "-m", "fieldlock", "plan", "--git", "main"]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert [name in imports for name in ("generators.registry", "generators.sets", "gotpl")] == [True, False, False]


PLUGIN = {"plugin": {"configMapRef": {"name": "own"}}}
NOT_SEEN_THROUGH = {
    "beside an API": application_set(matrix(PLUGIN, git("directories", "apps/*"))),
    "files of an unknown cluster": application_set(matrix(clusters(), git("files", "apps/{{name}}/map.yaml"))),
    "folders of an unknown cluster": application_set(matrix(clusters(), git("directories", "{{name}}/*"))),
    "the path of a set that needs an API": application_set(PLUGIN, source={"path": "apps/web"}),
    "a path with an unknown label": application_set(clusters(), source={"path": "apps/{{metadata.labels.app}}"}),
}


@pytest.mark.parametrize("written", NOT_SEEN_THROUGH.values(), ids=NOT_SEEN_THROUGH)
def test_renaming_a_folder_that_a_set_may_deliver_is_a_gap(repo, written):
    repo.commit({SET: written, "apps/web/map.yaml": config_map("map"), "other/map.yaml": config_map("other")})
    repo.write({"other/map.yaml": config_map("other", key="new")})
    assert not repo.plan().gaps
    repo.git("mv", "apps/web", "apps/shop")
    assert repo.plan().gaps


def test_moving_an_application_whose_path_is_not_known_is_a_gap(repo):
    repo.commit({SET: NOT_SEEN_THROUGH["a path with an unknown label"], "apps/web/claim.yaml": claim()})
    repo.write({"apps/new/map.yaml": config_map("map")})
    assert not repo.plan().gaps
    repo.edit(SET, "namespace: shop", "namespace: store")
    assert repo.plan().gaps


def test_the_own_cluster_of_another_argo_cd_does_not_count(repo):
    own, written = cluster_secret("laptop"), application_set(clusters(env="prod"), server="{{server}}")
    own["stringData"]["server"] = "https://kubernetes.default.svc"
    development = {"dev/kustomization.yaml": {"resources": ["all.yaml"]}, "dev/all.yaml": [own, written]}
    repo.commit({SET: written, "web/web.yaml": deployment(), **development})
    repo.write({"web/web.yaml": deployment("shop")})
    planned = repo.plan()
    assert (planned.status, planned.targets) == (1, {"argocd (unknown cluster with env=prod)"})


@pytest.mark.parametrize(
    ("patch", "path", "expected"),
    [
        ({"spec": {"destination": {"$patch": "replace", "name": "a"}}}, ("spec", "destination"), {"name": "a"}),
        ({"spec": {"destination": {"$patch": "delete"}}}, ("spec", "destination"), {}),
        ({"spec": {"destination": {"$retainKeys": ["name"], "name": "a"}}}, ("spec", "destination"), {"name": "a"}),
        ({"spec": {"syncPolicy": {"$patch": "replace", "automated": {}}}}, ("spec", "syncPolicy"), None),
        ({"metadata": {"$deleteFromPrimitiveList/finalizers": [FINALIZER]}}, ("metadata", "finalizers"), []),
    ],
)
def test_the_directives_of_a_template_patch(repo, patch, path, expected):
    repo.commit({"web/map.yaml": config_map("map")})
    repo.write({SET: application_set(listed("a"), templatePatch=json.dumps(patch))})
    assert value_at(repo.objects()["Application argocd/a"].value, path, None) == expected
