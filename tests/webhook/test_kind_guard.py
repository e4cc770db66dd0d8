"""The guard by kind, one review at a time. tests/flux/test_kind_guard.py has it on a real API server."""

import json

import pytest

from fieldlock.engine.kind_guard import NEVER_GUARDED, PERMIT, GuardedUsers
from fieldlock.model.errors import FieldlockError
from fieldlock.model.lookup import NoLookup
from fieldlock.webhook.admit import admit
from fieldlock.webhook.answers import answer_review
from fieldlock.webhook.review import decode_review
from fieldlock.webhook.rulebook import AdmissionRulebook
from tests.objects import make
from tests.plan.samples import claim, marked
from tests.webhook.reviews import FLUX_DELETES, database, policies, policy, review

OWNER = policy(embedded={"kinds": [{"kind": "PersistentVolumeClaim"}]})
EVERYONE = AdmissionRulebook(policies(OWNER), GuardedUsers(["*"]))
TEMPLATE = {"volumeClaimTemplate": {"spec": claim()["spec"]}}


def refusal(obj, user="ann", rulebook=EVERYONE):
    answer = admit(decode_review(review(obj, None, userInfo={"username": user})), "guard", rulebook, NoLookup())
    assert answer.refusal is None or (answer.refusal.code == 403 and not FLUX_DELETES.search(answer.refusal.message))
    return answer.refusal.message if answer.refusal else ""


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("2025-03-01T12:00:01Z", None),
        ("2025-03-02", None),
        ("2025-03-01T14:00:01+02:00", None),
        ("2025-03-01T12:00:00Z", "which is not before"),
        ("2025-03-01T12:00:00.900Z", "which is not before"),
        ("2025-03-01", "which is not before"),
        ("2999-01-01", "has not come yet"),
        ("true", "does not hold a time"),
        ("", "does not hold a time"),
        ("0001-01-01T00:00:00+10:00", "does not hold a time"),
    ],
)
def test_the_annotation_holds_a_time_between_the_creation_and_now(value, why):
    said = refusal(marked(claim(), {PERMIT: value}, creationTimestamp="2025-03-01T12:00:00Z"))

    assert why in said if why else said == ""


@pytest.mark.parametrize(
    ("obj", "loses"),
    [
        (claim(), "the data on its volume"),
        ({**claim(), "status": {"phase": "Pending"}}, None),
        (marked(claim(), deletionTimestamp="2025-03-01T12:00:00Z"), None),
        (database(resources=[claim()]), "(PersistentVolumeClaim data)"),
        (database(resources=[]), None),
        (make("example.org/v1", "Cache", storage=TEMPLATE), "the claims that it asks for"),
        (make("monitoring.coreos.com/v1", "Prometheus", storage=TEMPLATE), None),
        (make("helm.toolkit.fluxcd.io/v2", "HelmRelease", values=TEMPLATE), None),
        (make("argoproj.io/v1alpha1", "Application", source={"helm": {"valuesObject": TEMPLATE}}), None),
    ],
)
def test_what_is_guarded(obj, loses):
    assert loses in refusal(obj) if loses else refusal(obj) == ""


def test_an_override_reaches_a_pack_that_is_not_enforced():
    cluster = make("postgresql.cnpg.io/v1", "Cluster")
    turned_off = policies(policy(overrides=[{"pack": "operators", "enabled": False}]))

    assert "PostgreSQL" in refusal(cluster)
    assert refusal(cluster, rulebook=AdmissionRulebook(turned_off, GuardedUsers(["*"]))) == ""


@pytest.mark.parametrize("user", NEVER_GUARDED)
def test_no_pattern_holds_the_garbage_collector_back(user):
    assert refusal(claim(), user) == ""


def guarding_v1(**spec):
    match = {"group": "example.com", "kind": "Database", "versions": ["v1"]}
    return AdmissionRulebook(policies(policy(match=match, **spec)), GuardedUsers(["*"]))


def test_an_owner_is_guarded_through_a_version_that_its_policy_lacks():
    rulebook = guarding_v1(embedded={"kinds": [{"kind": "PersistentVolumeClaim"}]})
    holding, empty = (make("example.com/v2", "Database", resources=each) for each in ([claim()], []))

    assert "(PersistentVolumeClaim data)" in refusal(holding, rulebook=rulebook)
    assert refusal(empty, rulebook=rulebook) == ""


def test_a_policy_for_one_version_guards_a_deletion_through_another():
    rulebook = guarding_v1(deletionLoses="the tables", deletionLosesWhen="!has(object.spec.keep)")

    assert refusal(make("example.com/v1", "Database", keep=True), rulebook=rulebook) == ""
    assert "the tables" in refusal(make("example.com/v2", "Database", keep=True), rulebook=rulebook)


def test_in_warn_mode_the_guard_warns():
    body = review(claim(), None, userInfo={"username": "ann"})

    response = json.loads(answer_review(body, "guard", "warn", EVERYONE, NoLookup()).body)["response"]

    assert response["allowed"]
    assert "would refuse this: deleting it would delete the data" in response["warnings"][0]


def test_a_pod_that_lacks_the_flag_does_not_wave_deletions_through():
    assert "without --guard-kinds" in refusal(claim(), rulebook=AdmissionRulebook(policies(OWNER)))


@pytest.mark.parametrize("user", ["", " flux", "a\nb"])
def test_what_cannot_be_a_user_is_an_error(user):
    with pytest.raises(FieldlockError, match="is not a user"):
        GuardedUsers([user])
