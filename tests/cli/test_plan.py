"""The text and JSON of `fieldlock plan`, its colour and its exit status."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fieldlock.documents.read import read_documents
from tests.cli.plan_runner import EXAMPLE, plan
from tests.objects import aks_pool
from tests.plan.samples import FLUX_FORCE, claim, config_map, deployment, marked, thing

CONFIG = Path(".fieldlock.yaml")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed_entries(text):
    return "".join(re.findall(r"(?m)^(?:allow:|  - object: .*|    [a-z]+: .*)\n", text))


def test_a_plan_in_full():
    done = plan([aks_pool(maxPods=30), deployment()], [aks_pool(maxPods=40), config_map(a="1")], "--applier", "helm")

    assert done.exit_code == 1
    assert re.sub(r"20\d\d-\d\d-\d\d", "DATE", done.stdout).splitlines() == [
        "  + ConfigMap shop/web will be created",
        "  - Deployment shop/web will be deleted",
        "",
        "  ! AzureManagedMachinePool fleet/demo will be rejected",
        "      spec.maxPods: 30 -> 40  # rejected",
        "        cannot be changed after creation",
        "        new.yaml:9, rule aks-machine-pool/spec.maxPods",
        "        Revert it, or add a pool under a new name and remove this one once it is drained.",
        "      Outcome: the Helm upgrade fails.",
        "      A waiver lifts only fieldlock's rule: if the lock is real, the operator's webhook still refuses the "
        "change, and a forced sync then deletes the object, and with it the AKS node pool and its nodes.",
        "      If the lock is wrong, add this annotation in the same change: "
        "fieldlock.dev/waive: 'spec.maxPods: REASON'",
        "",
        "If this is intended, give the reason and add it to .fieldlock.yaml:",
        "",
        "allow:",
        "  - object: AzureManagedMachinePool.infrastructure.cluster.x-k8s.io fleet/demo",
        "    action: reject",
        "    paths: [spec.maxPods]",
        "    loses: nothing  # does not allow a deletion by force",
        "    reason: say why this is intended",
        "    expires: DATE",
        "",
        "Status: blocked. Some changes should not be merged as they are.",
        "Plan: 1 to create, 1 to delete, 1 rejected. Blocked by 1 object.",
    ]


def test_the_entry_for_an_invalid_object_says_that_it_mends_nothing():
    change = [config_map()], [config_map(**{"no spaces": "1"})]
    printed = printed_entries(plan(*change).stdout)
    assert "    action: invalid  # lets this check pass; the apply will still fail\n" in printed
    CONFIG.write_text(printed)
    assert plan(*change).exit_code == 0


def plan_of_the_web_app(before, after, *flags):
    example = EXAMPLE.parent / "derive"
    text = (example / "app.yaml").read_text()
    sides = (
        [doc.value for doc in read_documents(side.encode(), "app.yaml")] for side in (text, text.replace(before, after))
    )
    return plan(*sides, "--policy", str(example / "policy.yaml"), *flags).stdout


def test_an_untouched_owner_says_why_it_is_updated():
    derived = "WebApp default/shop will be updated (a related object changed what it derives)\n"
    assert derived in plan_of_the_web_app("replicas: 2", "replicas: 3")
    assert "WebApp default/shop will be updated\n" in plan_of_the_web_app("EUR", "USD")


def test_an_embedded_deployment_is_not_called_a_cloud_resource():
    assert "Outcome: accepted, but what it embeds will not follow" in plan_of_the_web_app("{app: shop}", "{app: store}")


def test_a_change_inside_a_hidden_part_still_reads_as_a_change():
    old, new = (
        [config_map(url=f"db://{password}"), thing("v1", "Secret", stringData={"p": password})]
        for password in ("correct-horse", "battery-staple")
    )
    assert "- url: db://(sensitive)\n      + url: db://(sensitive)\n" in plan(old, new, "--diff").stdout


def test_no_changes():
    done = plan([deployment()], [deployment()])
    assert (done.exit_code, done.stdout) == (0, "No changes (1 unchanged).\n")


def test_what_is_lost_is_said_loudly_unless_it_is_kept():
    assert "DESTROYS" in plan([claim()], []).stdout
    kept = plan([marked(claim(), {"helm.sh/resource-policy": "keep"})], [], "--applier", "helm")
    assert (kept.exit_code, "DESTROYS" in kept.stdout) == (0, False)
    assert kept.stdout.endswith("Plan: 1 left in the cluster.\n")


def test_a_requested_replacement_is_shown_and_passes():
    done = plan([deployment()], [marked(deployment(app="shop"), FLUX_FORCE)], "--applier", "flux")
    assert done.exit_code == 0
    assert "Outcome: Flux deletes and re-creates it; this does not block." in done.stdout


@pytest.mark.parametrize(("flags", "status"), [((), 1), (("--fail-on", "reject"), 0), (("--fail-on", "never"), 0)])
def test_the_exit_status(flags, status):
    assert plan([deployment()], [deployment(app="shop")], *flags).exit_code == status


@pytest.mark.parametrize(
    "flags", ["--applier kapp", "--applier flux --client-side", "--applier kubectl --forced --server-side"]
)
def test_settings_that_no_applier_has_are_bad_usage(flags):
    assert plan([deployment()], [deployment()], *flags.split()).exit_code == 2


def test_json_has_the_outcome_beside_the_action():
    old, new = [deployment(), claim()], [deployment(strategy={"type": "Recreate"}), claim()]
    done = plan(old, new, "-o", "json", "--applier", "kubectl", "--diff")

    changed, untouched = json.loads(done.stdout)["changes"]
    assert (done.exit_code, changed["action"], changed["blocks"], changed["allowed"]) == (0, "replace", False, None)
    assert changed["outcome"] | {"notes": None} == {
        "applier": "kubectl",
        "result": "applied",
        "message": "kubectl applies it",
        "notes": None,
        "action": "update",
        "findings": [],
    }
    assert {"path": "spec.strategy.type", "old": "RollingUpdate", "new": "Recreate"} in changed["diff"]
    assert (untouched["action"], untouched["outcome"]) == ("unchanged", None)


def test_the_diff_of_a_file_in_a_config_map_is_by_line():
    lines = [f"line {number}" for number in range(50)]
    done = plan([config_map(a="\n".join(lines))], [config_map(a="\n".join(lines).replace("line 7", "seven"))], "--diff")
    assert [line.strip() for line in done.stdout.splitlines()[1:11]] == [
        "@@ data @@",
        "a: |-",
        "...",
        "line 5",
        "line 6",
        "-   line 7",
        "+   seven",
        "line 8",
        "line 9",
        "",
    ]


@pytest.mark.parametrize("name", ["data", "a: b # c", "yes", "x\x1b[2J\u202e##[y", 'it\'s "so" \\'])
def test_the_printed_entry_works_when_pasted(name):
    old = [marked(claim(), name=name), deployment(app="web")]
    new = [deployment(selector={"matchLabels": {"a.b/c": "d"}})]
    CONFIG.write_text(printed_entries(plan(old, new).stdout), encoding="utf-8")

    done = plan(old, new)

    assert done.exit_code == 0, done.stdout
    assert "Allowed until" in done.stdout
    assert done.stdout.endswith("2 allowed.\n")


def test_an_entry_printed_for_a_file_that_has_some_can_be_appended():
    CONFIG.write_text("allow:\n  - {object: PersistentVolumeClaim shop/data, reason: gone, expires: 2020-01-31}\n")
    blocked = plan([claim()], [])
    assert (blocked.exit_code, "Its allow entry expired on 2020-01-31." in blocked.stdout) == (1, True)

    CONFIG.write_text(CONFIG.read_text() + printed_entries(blocked.stdout))

    assert json.loads(plan([claim()], [], "-o", "json").stdout)["changes"][0]["allowed"]["reason"].startswith("say why")


@pytest.mark.parametrize("output", ["text", "json", "markdown", "github"])
def test_no_output_has_a_control_character_a_runner_command_or_a_secret(output):
    nasty = "a\x1b[2J\x07\x9b\x7f\u202e\r\n::error::b\n::stop-commands::c ##[error]d"
    old = [config_map(a="1\n2"), thing("v1", "Secret", immutable=True, stringData={"key": "hunter1"})]
    new = [
        config_map(a=nasty),
        thing("v1", "Secret", immutable=True, stringData={"key": "hunter2"}),
        marked(deployment(app=nasty), name=nasty, labels={nasty: nasty}),
        thing("example.com/v1", "::error::kind"),
    ]

    text = plan(old, new, "-o", output, "--diff", "--applier", "flux").stdout

    assert text.replace("\n", "").isprintable()
    assert "##[" not in text
    assert not re.search("hunter|aHVudGVy", text)
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::")]
    assert all(
        line.startswith(("::error file=new.yaml,line=", "::warning title=1 changed object")) for line in commands
    )
    assert bool(commands) == (output == "github")


def on_a_terminal(**environment):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "fieldlock", "plan", EXAMPLE / "old", EXAMPLE / "new"]
    usual = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        assert subprocess.run(command, stdout=terminal, env=usual | environment).returncode == 1
        return screen.read(65536)


def test_colour_is_for_terminals_that_want_it():
    assert b"\x1b[35;1m-/+\x1b[0m" in on_a_terminal()
    assert b"\x1b" not in on_a_terminal(NO_COLOR="1")
    assert "\x1b" not in plan([claim()], []).stdout
