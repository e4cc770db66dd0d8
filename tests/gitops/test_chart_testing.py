"""A chart is planned with the values files of chart-testing, and says which changed templates none of them renders."""

import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import chart, claim, job, plan

CLAIM = "web/templates/claim.yaml"
ON = "web/ci/on-values.yaml"
DEPLOYMENT = "web/templates/deployment.yaml"


def optional_claim(size="10Gi"):
    return f"{{{{- if .Values.keeps }}}}\n{to_yaml(claim(size))}{{{{- end }}}}\n"


def found(planned):
    return [(each["target"], each["kind"], each["action"]) for each in planned.changes]


def test_each_values_file_is_a_target(repo):
    repo.commit({**chart("web"), CLAIM: optional_claim(), ON: "keeps: true", "web/ci/other.yaml": "keeps: true"})
    repo.edit(CLAIM, "ReadWriteOnce", "ReadWriteMany")
    planned = repo.plan()
    assert (found(planned), planned.gaps) == ([("web (ci/on-values.yaml)", "PersistentVolumeClaim", "replace")], {})
    assert found(repo.plan("--set=app=web", "web")) == []


def test_two_folders_of_charts(repo):
    for side, mode in (("old", "ReadWriteOnce"), ("new", "ReadWriteMany")):
        text = optional_claim().replace("ReadWriteOnce", mode)
        repo.write({**chart(f"{side}/web"), f"{side}/{CLAIM}": text, f"{side}/{ON}": "keeps: true"})
    planned = plan("old", "new")
    assert (found(planned), planned.gaps) == ([("web (ci/on-values.yaml)", "PersistentVolumeClaim", "replace")], {})


@pytest.mark.parametrize("values", [None, "keeps: false\napp: other"], ids=["removed", "edited"])
def test_a_change_to_the_tests_alone_changes_no_release(repo, values):
    repo.commit({**chart("web"), CLAIM: optional_claim(), ON: "keeps: true"})
    repo.write({ON: values})
    planned = repo.plan()
    assert (found(planned), planned.gaps) == ([], {})


def test_a_new_file_is_an_upgrade_only_if_the_old_chart_knew_its_keys(repo):
    repo.commit({**chart("web"), CLAIM: optional_claim()})
    repo.edit(CLAIM, "ReadWriteOnce", "ReadWriteMany")
    repo.write({ON: "keeps: true", "web/ci/tier-values.yaml": "tier: gold"})
    repo.edit(DEPLOYMENT, ".Values.app", ".Values.tier | default .Values.app")
    assert sorted(found(repo.plan())) == [
        ("web (ci/on-values.yaml)", "PersistentVolumeClaim", "replace"),
        ("web (ci/tier-values.yaml)", "Deployment", "create"),
    ]


def test_values_that_the_change_gives_up_may_fail(repo):
    repo.commit({**chart("web"), ON: "former: true"})
    repo.write({ON: None, "web/templates/check.yaml": '{{ if .Values.former }}{{ fail "renamed" }}{{ end }}'})
    planned = repo.plan()
    assert (planned.status, "no longer builds with these values" in planned.gaps["web"]) == (0, True)


@pytest.mark.parametrize("content", [optional_claim("5Gi"), None], ids=["edited", "removed"])
def test_a_template_that_nothing_renders_is_a_gap(repo, content):
    repo.commit({**chart("web"), CLAIM: optional_claim()})
    repo.write({CLAIM: content})
    assert repo.plan().gaps[CLAIM].startswith("no values file renders it")
    assert (repo.plan().status, repo.plan("--strict").status) == (0, 1)


@pytest.mark.parametrize(("values", "gaps"), [("paused: false", [DEPLOYMENT]), ("paused: true", [])])
def test_so_are_lines_in_a_branch_that_is_not_taken(repo, values, gaps):
    repo.write({**chart("web"), ON: values})
    repo.edit(DEPLOYMENT, "\nspec:\n", "\nspec:\n{{- if .Values.paused }}\n  minReadySeconds: 1\n{{- end }}\n")
    repo.commit()
    repo.edit(DEPLOYMENT, "minReadySeconds: 1", "minReadySeconds: 2")
    assert list(repo.plan().gaps) == gaps


def test_so_is_a_definition_that_only_such_a_template_includes(repo):
    helpers = "web/templates/_helpers.tpl"
    defined = '{{ define "size" }}{{ include "unit" . }}{{ end }}\n{{ define "unit" }}1Gi{{ end }}'
    repo.commit({**chart("web"), CLAIM: optional_claim().replace("10Gi", '{{ include "size" . }}'), helpers: defined})
    repo.edit(helpers, "1Gi", "2Gi")
    assert list(repo.plan().gaps) == [helpers]


def test_comments_notes_and_tests_are_no_gap(repo):
    repo.commit({**chart("web"), CLAIM: optional_claim()})
    test = {**job("a"), "metadata": {"name": "a", "annotations": {"helm.sh/hook": "test"}}}
    repo.write({"web/templates/NOTES.txt": "Hello", "web/templates/tests/a.yaml": test})
    repo.write({CLAIM: f"{{{{/* Why. */}}}}\n# And how.\n{optional_claim()}"})
    assert repo.plan().gaps == {}


def test_a_new_chart_is_warned_of_what_its_next_version_cannot_change(repo):
    hook = job("{{ .Chart.Version }}")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install,pre-upgrade"}
    repo.commit()
    repo.write(chart("web", app="v{{ .Chart.AppVersion }}", appVersion="2.0", templates=[hook]))
    planned = repo.plan()
    warned = [(each["kind"], finding["rule"]) for each in planned.changes for finding in each["findings"]]
    assert (planned.status, warned) == (0, [("Deployment", "helm/next-version")])
