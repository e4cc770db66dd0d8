import pytest

from fieldlock.kube.builtin.catalog import builtin_kinds, locks_of
from fieldlock.model.objects import GroupKind
from fieldlock.model.values import ABSENT, HIDDEN
from oracle.builtin.seeds import surroundings
from tests.kube.builtin.samples import edited, paths, plan, plan_edit, sample

STATEFUL_SET = sample("StatefulSet", "db")
JOB = sample("Job", "migrate")
CLAIM = sample("PersistentVolumeClaim", "data")
CLAIM_LABELS = "spec.volumeClaimTemplates[0].metadata.labels"
SIZE = "spec.resources.requests.storage"
CHART = '["helm.sh/chart"]'


def test_every_broken_lock_is_reported_at_its_leaf_with_both_values():
    verdict = plan_edit(STATEFUL_SET, {f"spec.volumeClaimTemplates[0].{SIZE}": "16Gi", "spec.serviceName": "other"})
    assert verdict.action == "replace"
    assert [(*paths([it]), it.old, it.new) for it in verdict.findings] == [
        (f"spec.volumeClaimTemplates[0].{SIZE}", "8Gi", "16Gi"),
        ("spec.serviceName", "db", "other"),
    ]
    assert all("--cascade=orphan" in finding.hint for finding in verdict.findings)


def test_an_item_put_first_is_one_finding_rather_than_a_change_to_every_item():
    path = "spec.template.spec.containers[0].env"
    env = JOB["spec"]["template"]["spec"]["containers"][0]["env"]
    [finding] = plan_edit(JOB, {path: [{"name": "NEW"}, *env]}).findings
    assert (*paths([finding]), finding.old, finding.new) == (f"{path}[0]", ABSENT, {"name": "NEW"})
    [finding] = plan_edit(JOB, {path: env[::-1]}).findings
    assert (finding.old, finding.new) == (["A", "LIMIT", "URL"], ["URL", "LIMIT", "A"])


def test_a_respelt_manifest_is_unchanged():
    changes = {f"spec.volumeClaimTemplates[0].{SIZE}": "8192Mi", "spec.podManagementPolicy": "OrderedReady"}
    assert plan_edit(STATEFUL_SET, changes).action == "unchanged"


def test_a_version_label_in_a_locked_field_is_a_warning_until_it_changes():
    old = edited(STATEFUL_SET, {CLAIM_LABELS + CHART: "db-1.0.0"})
    for verdict in (plan(None, old), plan_edit(old, {"spec.replicas": 5})):
        assert not verdict.errors
        assert paths(verdict.warnings) == [CLAIM_LABELS + CHART]
    [finding] = plan_edit(old, {CLAIM_LABELS + CHART: "db-1.1.0"}).findings
    assert finding.is_error
    assert "keep the version label out" in finding.hint


@pytest.mark.parametrize(
    "obj",
    [
        sample("Deployment", "web"),
        edited(STATEFUL_SET, {f"{CLAIM_LABELS}.chart": "db"}),
        edited(JOB, {f"spec.template.metadata.labels{CHART}": "a-1.0", 'metadata.annotations["helm.sh/hook"]': "test"}),
    ],
    ids=["not locked", "no version", "hook"],
)
def test_a_harmless_chart_label_is_let_be(obj):
    assert plan(None, obj).findings == ()


def test_a_claim_without_status_is_assumed_bound_and_the_finding_says_so():
    verdict = plan_edit(CLAIM, {SIZE: "512Mi"})
    assert verdict.action == "replace"
    assert "assumed to be bound" in verdict.findings[0].message
    assert "data" in verdict.loses


@pytest.mark.parametrize(
    ("changes", "context", "action", "warnings"),
    [
        ({}, surroundings(), "update", 0),
        ({}, (), "update", 1),
        ({"spec.storageClassName": "fast"}, surroundings(), "reject", 0),
        ({"spec.storageClassName": "fast"}, (), "update", 1),
        ({"spec.storageClassName": ""}, (), "reject", 0),
        ({"status.phase": "Pending"}, surroundings(), "replace", 0),
    ],
)
def test_growth_depends_on_the_class_and_is_a_warning_when_that_is_unknown(changes, context, action, warnings):
    verdict = plan_edit(edited(CLAIM, changes), {SIZE: "2Gi"}, context)
    assert (verdict.action, len(verdict.warnings)) == (action, warnings)


def test_an_expansion_that_has_not_happened_can_be_taken_back_in_part():
    claim = edited(CLAIM, {SIZE: "10Gi", "status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}})
    assert [plan_edit(claim, {SIZE: size}).action for size in ("2Gi", "1Gi")] == ["update", "replace"]


def test_a_suspended_job_without_status_is_assumed_not_started_and_a_warning_says_so():
    verdict = plan_edit(sample("Job", "queued"), {"spec.template.spec.nodeSelector.pool": "other"})
    assert verdict.action == "update"
    assert "assumed never to have started" in verdict.warnings[0].message


@pytest.mark.parametrize(
    ("obj", "loses"),
    [
        (sample("Namespace", "shop"), True),
        (CLAIM, True),
        (sample("PersistentVolume", "local"), True),
        (sample("PersistentVolume", "disk"), False),
        (sample("StatefulSet", "queue"), True),
        (STATEFUL_SET, False),
        (sample("Deployment", "web"), False),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else str(value),
)
def test_a_deletion_loses_data_unless_a_policy_retains_it(obj, loses):
    assert bool(plan(obj, None).loses) == loses


@pytest.mark.parametrize(
    "changes",
    [
        {"stringData.password": "hunter2"},
        {"data.user": "hunter2!"},
        {"stringData": "hunter2"},
        {"stringdata.password": "hunter2"},
        {"spec.data.password": "hunter2"},
        {"apiVersion": "v2", "stringData.password": "hunter2"},
    ],
)
def test_no_finding_shows_a_value_of_a_secret(changes):
    verdict = plan_edit(sample("Secret", "frozen"), changes)
    assert verdict.errors
    assert "hunter2" not in repr(verdict)
    assert all({it.old, it.new} <= {HIDDEN, ABSENT, "v1", "v2"} for it in verdict.findings)


@pytest.mark.parametrize(("version", "action"), [("1.32", "replace"), ("1.33", "update"), ("1.34", "update")])
def test_a_lock_that_was_lifted_follows_the_version(version, action):
    assert plan_edit(STATEFUL_SET, {"spec.revisionHistoryLimit": 3}, version=version).action == action


def test_the_locks_of_every_kind_can_be_listed():
    locks = {kind: locks_of(kind) for kind in builtin_kinds()}
    assert all(lock.path and lock.statement and lock.remedy for listed in locks.values() for lock in listed)
    assert [lock.path for lock in locks[GroupKind("apps", "Deployment")]] == ["spec.selector"]
    assert locks[GroupKind("", "Event")] == ()
    assert locks[GroupKind("events.k8s.io", "Event")]
    assert locks_of(GroupKind("example.com", "Widget")) is None
