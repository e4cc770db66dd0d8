"""The status of a plan, and what it says was not checked."""

import json
from pathlib import Path

import pytest

from fieldlock.model.errors import Location
from fieldlock.model.targets import Gap
from fieldlock.report import unchecked
from fieldlock.report.github import plan_as_annotations
from fieldlock.report.markdown import plan_as_markdown
from fieldlock.report.terminal import Painter
from fieldlock.report.text import plan_as_text
from tests.cli.plan_runner import plan
from tests.plan.samples import claim, deployment, marked, reviewed, target, thing


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def widget(name="web", size=1):
    return thing("example.com/v1", "Widget", name, spec={"size": size})


KEPT = marked(widget(), {"helm.sh/resource-policy": "keep"})


@pytest.mark.parametrize(
    ("old", "new", "flags", "status", "meaning"),
    [
        ([deployment(), widget()], [deployment(image="b"), widget()], [], "passed", "Every change was checked, and"),
        ([KEPT], [], ["--applier=helm"], "passed", "Every change was checked, and"),
        ([claim()], [], ["--fail-on=never"], "passed", "destroy something, but --fail-on lets 1 change pass."),
        ([claim()], [widget()], ["--fail-on=never"], "incomplete", "but --fail-on lets 1 change pass."),
        ([widget()], [widget(size=2)], [], "incomplete", "no change was checked"),
        ([widget()], [], [], "incomplete", "no change was checked"),
        ([], [widget(), deployment()], [], "incomplete", "some changes were not checked"),
        ([widget()], [widget(size=2)], ["--strict"], "blocked", "Not everything was checked"),
        ([claim()], [widget()], [], "blocked", "should not be merged"),
    ],
)
def test_every_format_gives_the_same_status(old, new, flags, status, meaning):
    text, github, markdown, as_json = (plan(old, new, "-o", o, *flags) for o in ("text", "github", "markdown", "json"))

    assert (json.loads(as_json.stdout)["status"], text.exit_code) == (status, int(status == "blocked"))
    assert all(f"\nStatus: {status}. " in f"\n{done.stdout}" for done in (text, github))
    assert f"### fieldlock: {status}\n" in markdown.stdout
    assert all(meaning in done.stdout for done in (text, github, markdown))


@pytest.mark.parametrize("output", ["text", "markdown", "github"])
def test_only_changed_objects_count_as_not_checked_and_the_reason_is_given_once(output):
    old = [widget(f"w{number}") for number in range(20)]
    new = [widget("w0", 2), widget("w1", 2), *old[2:]]

    text = plan(old, new, "-o", output).stdout

    assert "18 unchanged. 2 changed objects not checked." in text
    assert "Widget (example.com/v1): shop/w0, shop/w1" in text
    assert (text.count("no CRD, policy or pack describes"), text.count("--crds")) == (1, 1)
    assert json.loads(plan(old, new, "-o", "json").stdout)["summary"]["unchecked"] == 20


def with_policy_for(*versions, **spec):
    match = {"group": "example.com", "kind": "Widget", "versions": list(versions)}
    spec = {"match": match, "fields": [{"path": "spec.region"}], **spec}
    policy = {"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": {"name": "widget"}, "spec": spec}
    Path("policy.yaml").write_text(json.dumps(policy))
    return "--policy=policy.yaml"


def with_crd(**more):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": name, "served": True, "storage": name == "v1", "schema": schema} for name in ("v1", "v2")]
    spec = {"group": "example.com", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"}}
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    crd |= {"metadata": {"name": "widgets.example.com"}, "spec": spec | {"versions": versions} | more}
    Path("crd.yaml").write_text(json.dumps(crd))
    return "--crds=crd.yaml"


OTHER_VERSION = "the kind's policies are only for other API versions: v2"
RESIZED = [widget()], [widget(size=2)]


@pytest.mark.parametrize("output", ["text", "markdown", "github"])
@pytest.mark.parametrize("change", [RESIZED, ([], [widget()]), ([widget()], [])], ids=["update", "create", "delete"])
def test_a_policy_for_another_version_is_given_as_the_reason(change, output):
    text = plan(*change, with_policy_for("v2"), "-o", output).stdout

    assert OTHER_VERSION in text
    assert "match.versions" in text
    assert "no CRD, policy or pack" not in text


def test_the_reason_stands_if_the_policy_names_a_loss_or_the_crd_has_a_conversion_webhook():
    assert OTHER_VERSION in plan(*RESIZED, with_policy_for("v2", deletionLoses="its data")).stdout
    assert OTHER_VERSION in plan(*RESIZED, with_policy_for("v2"), with_crd(conversion={"strategy": "Webhook"})).stdout


@pytest.mark.parametrize("change", [RESIZED, ([widget()], [])], ids=["update", "delete"])
def test_either_remedy_for_another_version_gets_the_object_checked(change):
    assert "Status: passed." in plan(*change, with_policy_for("v1", "v2")).stdout
    assert "Status: passed." in plan(*change, with_policy_for("v2"), with_crd()).stdout


def test_a_broken_build_stands_apart_from_what_could_not_be_fetched():
    reason = "the chart oci://{} 1.0 is not in the cache, and --offline pulls nothing"
    gaps = [
        *(Gap(category="release", subject=n, reason=reason.format(n), location=Location(f"{n}.yaml")) for n in "abc"),
        Gap(category="release", subject="bad", reason="helm: no", location=Location("bad.yaml", 3), broken=True),
    ]
    planned = reviewed(target(None, None), gaps=gaps)

    assert plan_as_text(planned, Painter(False)).splitlines() == [
        "  ? 3 releases changed and were NOT checked",
        "      a with oci://a 1.0 (a.yaml)",
        "      b with oci://b 1.0 (b.yaml)",
        "      c with oci://c 1.0 (c.yaml)",
        "        the chart is not in the cache, and --offline pulls nothing",
        "      Run without --offline, or keep fieldlock's cache from a run that could fetch it.",
        "",
        "  x 1 release does NOT build",
        "      bad (bad.yaml:3)",
        "        helm: no",
        "",
        "Status: blocked. Something does not build with this change.",
        "Plan: nothing could be compared. 1 release does NOT build. 3 releases changed and were NOT checked.",
    ]
    wanted = ["#### Does not build", "helm: no", "#### Not checked", "oci://a"]
    assert sorted(wanted, key=plan_as_markdown(planned).index) == wanted
    assert "::error file=bad.yaml,line=3,title=bad does NOT build::" in plan_as_annotations(planned)
    let_pass = plan_as_text(reviewed(target(None, None), gaps=gaps, fail_on="never"), Painter(False))
    assert "Status: incomplete. Nothing blocks, but something does not build." in let_pass


def test_a_build_that_was_as_broken_before_stands_apart_too_and_does_not_block():
    gap = Gap(category="kustomization", subject="app", reason="a.yaml does not exist", was_as_broken=True)
    text = plan_as_markdown(reviewed(target(None, None), gaps=[gap]))
    wanted = ["fieldlock: incomplete", "#### Does not build", "in the same way before this change"]
    assert sorted(wanted, key=text.index) == wanted


def test_a_remedy_goes_by_the_cause_and_not_by_a_name_in_the_reason():
    named = Gap(category="file", subject="a.yaml", reason="submodules/helmfile.yaml may take values from it")
    assert unchecked.remedy_for(named) is None
    mended = Gap(category="file", subject="a.yaml", reason="the old side cannot be read", old_side_failed=True)
    assert unchecked.remedy_for(mended).startswith("Nothing needs doing")


def test_each_remedy_is_for_words_that_some_gap_still_has():
    source = Path(unchecked.__file__).parents[1]
    text = "".join(file.read_text() for part in ("gitops", "plan", "inputs") for file in (source / part).rglob("*.py"))
    assert [phrase for phrase in unchecked._REMEDIES if phrase not in text] == []


def test_a_misspelt_api_version_is_not_said_to_have_been_absent():
    assert '  apiVersion: "app/v1"  # ' in plan([deployment()], [deployment() | {"apiVersion": "app/v1"}]).stdout


def test_a_target_that_does_not_build_is_not_said_to_be_in_itself():
    gap = Gap(category="kustomization", subject="app", target="app", reason="no", location=Location("a.yaml", 6))
    assert "  app (a.yaml:6)\n" in plan_as_text(reviewed(target(None, None), gaps=[gap]), Painter(False))
