"""The clusters that an ApplicationSet describes, in a repository with no cluster Secret and no snapshot."""

import pytest

from fieldlock.gitops.generators.sets.cluster_conditions import conditions_in
from fieldlock.gitops.generators.sets.described_clusters import ANOTHER
from tests.gitops.repo import chart, claim, config_map, deployment
from tests.gitops.test_application_sets import (
    SET,
    TYPE,
    application_set,
    cluster_secret,
    clusters,
    listed,
    matrix,
    merge,
)

FOLDERS = {
    "web/web.yaml": deployment(),
    "alike/web.yaml": deployment(replicas=2),
    "other/web.yaml": deployment("other"),
    "data/all.yaml": [deployment(), claim()],
}


def for_clusters(*generators, path="{{values.folder}}", **spec):
    return application_set(
        *generators, **{"name": "web-{{name}}", "server": "{{server}}", **spec}, source={"path": path}
    )


def by_name(**folders):
    elements = ({"name": name, "values.folder": folder} for name, folder in folders.items())
    return for_clusters(merge("name", clusters({"folder": "web"}), listed(*elements)))


def by_label(**folders):
    overrides = (clusters({"folder": folder}, env=env) for env, folder in folders.items())
    return for_clusters(merge("server", clusters({"folder": "web"}), listed(), *overrides))


def by_condition(**folders):
    branches = "".join(f'if eq .metadata.labels.env "{env}" }}}}{to}{{{{ else ' for env, to in folders.items())
    path = f"{{{{ {branches}}}}}web{{{{ end }}}}" if folders else "web"
    return for_clusters(clusters(), path=path, goTemplate=True, name="web-{{ .name }}", server="{{ .server }}")


def selecting(*requirements, folder="data", **spec):
    expressions = [{"key": key, "operator": operator, "values": values} for key, operator, *values in requirements]
    return for_clusters({"clusters": {"selector": {"matchExpressions": expressions}}}, path=folder, **spec)


def planned_for(repo, old, new, *arguments):
    repo.commit({**FOLDERS, **({SET: old} if old else {})})
    repo.write({SET: new})
    return repo.plan(*arguments)


def of_objects(planned):
    """The action on each object of an Application, by its kind and the cluster that the target's name describes."""
    changes = (each for each in planned.changes if not each["kind"].startswith("Application"))
    return {(each["kind"], each["target"].partition("if there ")[2][:-1]): each["action"] for each in changes}


WAYS = pytest.mark.parametrize(
    ("written", "cluster"), [(by_name, "name=a"), (by_label, "env=a"), (by_condition, "env=a")]
)


@WAYS
@pytest.mark.parametrize(
    ("old", "new"), [({"a": "alike"}, {"a": "other"}), ({"a": "other"}, {})], ids=["edit", "removal"]
)
def test_a_cluster_that_old_describes_blocks(repo, written, cluster, old, new):
    planned = planned_for(repo, written(b="data", **old), written(b="data", **new))
    assert of_objects(planned) == {("Deployment", f"is a cluster with {cluster}"): "replace"}
    assert (planned.status, planned.gaps) == (1, {})


@WAYS
def test_a_new_override_that_is_harmless_either_way_is_no_gap(repo, written, cluster):
    planned = planned_for(repo, written(), written(a="alike"))
    assert of_objects(planned) == {("Deployment", f"already is a cluster with {cluster}"): "update"}
    assert (planned.status, planned.gaps) == (0, {})


@WAYS
def test_a_cluster_that_may_be_new_blocks_only_with_strict(repo, written, cluster):
    planned = planned_for(repo, written(), written(a="other"))
    target = f"argocd (unknown cluster, if there already is a cluster with {cluster})"
    assert (planned.status, planned.actions["Deployment web"], [*planned.gaps]) == (0, "replace", [target])
    assert repo.plan("--strict").status == 1


@pytest.mark.parametrize(("old", "new"), [({"a": "alike"}, {"a": "other"}), ({"a": "data"}, {}), ({}, {"a": "alike"})])
@pytest.mark.parametrize("written", [by_name, by_label, by_condition])
def test_the_plan_is_that_for_a_secret_of_such_a_cluster(repo, written, old, new):
    def results(planned):
        return planned.status, {(each["kind"], each["action"]) for each in planned.changes}

    described = results(planned_for(repo, written(**old), written(**new)))
    repo.write({"argocd/cluster.yaml": cluster_secret("a", env="a")})
    assert described == results(planned_for(repo, written(**old), written(**new)))


def test_the_folder_of_a_cluster_that_may_be_new_is_still_a_target_that_blocks(repo):
    repo.commit({**FOLDERS, SET: by_name()})
    repo.write({SET: by_name(a="new"), "new/web.yaml": deployment(replicas=-1)})
    assert [each["action"] for each in repo.plan().changes if each["blocks"]] == ["invalid"]


@pytest.mark.parametrize("old", [{}, {"a": "gone"}])
def test_a_folder_that_a_described_cluster_lacks_is_a_notice(repo, old):
    planned = planned_for(repo, by_name(**old), by_name(a="missing"))
    assert (planned.status, planned.gaps, of_objects(planned)) == (0, {}, {})
    assert "a cluster with name=a: the path missing is not a folder" in planned.report["notices"][0]


def test_a_folder_that_a_described_cluster_loses_is_a_gap_and_no_broken_build(repo):
    planned = planned_for(repo, by_name(a="data"), by_name(a="missing"))
    assert (planned.status, [*planned.gaps], of_objects(planned)) == (0, ["Application argocd/web-a"], {})


@pytest.mark.parametrize("namespace", [None, "store"], ids=["deleted", "moved"])
def test_what_happens_to_the_whole_set_reaches_its_overrides(repo, namespace):
    new = by_name(a="data")
    new["spec"]["template"]["spec"]["destination"]["namespace"] = namespace
    planned = planned_for(repo, by_name(a="data"), new if namespace else None)
    claims = [each for each in planned.changes if each["name"] == "data" and each["action"] == "delete"]
    assert ([each["blocks"] for each in claims], planned.gaps) == ([True], {})


def test_an_application_that_every_cluster_loses_blocks_for_an_override_too(repo):
    def written(*apps):
        generator = matrix(by_name(a="data")["spec"]["generators"][0], listed(*({"app": each} for each in apps)))
        return for_clusters(generator, name="{{app}}-{{name}}")

    planned = planned_for(repo, written("web"), written())
    assert (planned.status, planned.gaps) == (1, {})
    assert of_objects(planned)["PersistentVolumeClaim", "is a cluster with name=a"] == "delete"


def test_a_new_set_is_no_gap(repo):
    planned = planned_for(repo, None, by_name(a="data", b="missing"))
    assert (planned.status, planned.gaps, planned.actions["PersistentVolumeClaim data"]) == (0, {}, "create")


def test_overrides_on_two_labels_are_combined(repo):
    def written(folder):
        overrides = clusters({"top": "b"}, env="prod"), clusters({"folder": folder}, zone="x")
        return for_clusters(
            merge("server", clusters({"top": "a", "folder": "web"}), *overrides),
            path="{{values.top}}/{{values.folder}}",
        )

    files = {"a/web": "web", "a/new": "web", "b/web": "web", "b/new": "other"}
    repo.write({f"{folder}/web.yaml": deployment(app) for folder, app in files.items()})
    planned = planned_for(repo, written("web"), written("new"))
    assert of_objects(planned) == {("Deployment", "is a cluster with env=prod,zone=x"): "replace"}


def test_an_override_reaches_the_label_that_the_selector_fixes(repo):
    def written(folder):
        overrides = clusters({"folder": "data"}, env="test"), clusters({"folder": folder}, zone="x")
        return for_clusters(merge("server", clusters({"folder": "web"}, env="prod"), *overrides))

    planned = planned_for(repo, written("alike"), written("other"))
    assert of_objects(planned) == {("Deployment", "is a cluster with env=prod,zone=x"): "replace"}


def test_a_values_file_that_only_an_override_names_is_planned(repo):
    generator = merge("server", clusters({"file": "all"}), clusters({"file": "prod"}, env="prod"))
    source = {"path": "charts/web", "helm": {"valueFiles": ["/envs/{{values.file}}.yaml"]}}
    written = application_set(generator, name="web", server="{{server}}", source=source)
    repo.commit({SET: written, **chart("charts/web"), "envs/all.yaml": "app: a", "envs/prod.yaml": "app: a"})
    repo.write({"envs/prod.yaml": "app: b"})
    planned = repo.plan()
    assert (planned.status, of_objects(planned)) == (1, {("Deployment", "is a cluster with env=prod"): "replace"})


def test_an_override_that_a_change_does_not_reach_is_not_built(repo):
    repo.commit({**FOLDERS, SET: by_name(a="data"), "map.yaml": config_map("map")})
    repo.write({SET: by_name(a="data", b="alike")})
    assert not [name for name in repo.objects() if "PersistentVolumeClaim" in name]


@pytest.mark.parametrize(
    ("old", "new", "cluster"),
    [
        ([("env", "In", "prod")], [("env", "In", "test")], "env=prod"),
        ([("env", "In", "a", "b", "c")], [("env", "In", "a")], "env=b or env=c"),
        ([], [("env", "Exists")], "env unset"),
        ([], [("env", "DoesNotExist")], "env set"),
        ([], [("env", "In", "prod")], "env!=prod"),
    ],
)
def test_a_selector_that_drops_clusters_shows_what_they_would_lose(repo, old, new, cluster):
    planned = planned_for(repo, selecting(*old), selecting(*new))
    assert of_objects(planned)["PersistentVolumeClaim", f"already is a cluster with {cluster}"] == "delete"
    assert (planned.status, len(planned.gaps)) == (0, 1)


def test_a_selector_that_loses_nothing_is_no_gap(repo):
    assert not planned_for(repo, selecting(("env", "In", "a")), selecting(("env", "In", "a", "b"))).gaps
    assert not planned_for(repo, selecting(), selecting((TYPE, "In", "cluster"))).gaps
    preserves = {"syncPolicy": {"preserveResourcesOnDeletion": True}}
    assert not planned_for(repo, selecting(**preserves), selecting(("env", "Exists"), **preserves)).gaps


def test_the_selector_beside_a_generator_describes_clusters_too(repo):
    def written(*names):
        selector = {"matchExpressions": [{"key": "name", "operator": "NotIn", "values": [*names]}]}
        return for_clusters({**matrix(clusters(), listed({"app": "a"})), "selector": selector}, path="data")

    planned = planned_for(repo, written("a"), written("a", "b"))
    assert of_objects(planned)["PersistentVolumeClaim", "already is a cluster with name=b"] == "delete"


def asking(condition):
    path = f"{{{{ if {condition} }}}}other{{{{ else }}}}web{{{{ end }}}}"
    return for_clusters(clusters(), path=path, goTemplate=True, name="web", server="{{ .server }}")


def on_part_of_a_name(folder):
    base = matrix(clusters({"id": "{{name}}-1", "folder": "web"}), listed({"app": "a"}))
    return for_clusters(merge("values.id", base, listed({"values.id": "a-1", "values.folder": folder})))


def on_many_labels(folder):
    overrides = (clusters({"folder": folder}, **{f"label{number}": "on"}) for number in range(9))
    return for_clusters(merge("server", clusters({"folder": "web"}), *overrides))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (asking('hasPrefix "a" .name'), asking('hasPrefix "b" .name')),
        (on_part_of_a_name("alike"), on_part_of_a_name("other")),
        (on_part_of_a_name("data"), None),
        (on_many_labels("alike"), on_many_labels("other")),
    ],
)
def test_what_cannot_be_tried_for_each_cluster_is_a_gap(repo, old, new):
    planned = planned_for(repo, old, new)
    assert (planned.status, [*planned.gaps]) == (0, ["ApplicationSet argocd/all"])


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('- if eq (index .metadata.labels "a/b") "x" "y" -', {"metadata.labels.a/b": {"x", "y"}}),
        ('else if ne "x" $.nameNormalized', {"name": {"x"}}),
        ('if not (hasKey .metadata.annotations "a")', {"metadata.annotations.a": {None}}),
        ("with .metadata.labels.a", {"metadata.labels.a": {None}}),
        ("if eq .metadata.labels.a .metadata.labels.b", None),
        ("if eq .metadata.labels.a .values.a", None),
        ('if eq (lower .name) "a"', None),
        ("range .metadata.labels", None),
        ('if eq .values.env "x"', {"metadata.labels.env": {"x"}}),
        ('$own := .values.env }}{{ if eq $own "x"', {"metadata.labels.env": {"x"}}),
        ('if eq .values.id "x"', None),
        ('if eq .values.plain "x"', {}),
    ],
)
def test_which_conditions_are_simple(condition, expected):
    values = {"env": "{{ .metadata.labels.env }}", "id": "{{ .name }}-1", "plain": "x"}
    comparisons, asks_more = conditions_in([clusters(values), f"{{{{{condition}}}}}"])
    assert (None if asks_more else {key: each - {ANOTHER} for key, each in comparisons.values.items()}) == expected


def test_an_edited_selector_names_each_cluster_once_and_the_advice_is_for_the_set(repo):
    old, new = (selecting(("env", "In", env), ("zone", "In", "x")) for env in ("prod", "staging"))
    claims = {each["action"]: each for each in planned_for(repo, old, new).changes if each["name"] == "data"}
    assert {action: each["target"] for action, each in claims.items()} == {
        "delete": "argocd (unknown cluster with zone=x, if there already is a cluster with env=prod)",
        "create": "argocd (unknown cluster with zone=x, if there already is a cluster with env=staging)",
    }
    assert "preserveResourcesOnDeletion: true on ApplicationSet argocd/all" in claims["delete"]["outcome"]["notes"][0]
