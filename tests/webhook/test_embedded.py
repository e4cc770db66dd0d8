"""The API server checks a built-in object, but not one that is embedded in another. The webhook does, as plan does."""

import pytest

from fieldlock.model.lookup import NoLookup
from fieldlock.model.values import with_value
from fieldlock.webhook.admit import admit
from fieldlock.webhook.review import decode_review
from fieldlock.webhook.rulebook import AdmissionRulebook
from oracle.planner import Planner
from tests.plan.samples import claim, deployment
from tests.webhook.reviews import FLUX_DELETES, database, policies, policy, review

KINDS = [{"kind": "PersistentVolumeClaim"}, {"group": "apps", "kind": "Deployment"}]
POLICIES = policies(policy(embedded={"kinds": KINDS}), policy("PersistentVolumeClaim", "", fields=[{"path": "spec.x"}]))
NEGATIVE = with_value(deployment(), ("spec", "replicas"), -1)


def answer(old, new):
    return admit(decode_review(review(old, new)), "validate", AdmissionRulebook(POLICIES), NoLookup())


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        (claim(), claim("slow"), True),
        (claim(size="2Gi"), claim(size="1Gi"), True),
        (claim(), claim(size="2Gi"), False),
        (deployment(), NEGATIVE, True),
        (None, NEGATIVE, True),
        (None, deployment(), False),
        (NEGATIVE, NEGATIVE, False),
    ],
)
def test_the_webhook_and_plan_agree(old, new, is_refused):
    before, after = old and database(resources=[old]), database(resources=[new], notes="edited")

    said, planned = answer(before, after), Planner(POLICIES).plan_pair(before, after)

    assert bool(said.refusal) is planned.action.refused is is_refused
    if is_refused:
        assert said.refusal.code == 403
        assert not FLUX_DELETES.search(said.refusal.message)
        assert [finding.path for finding in said.verdict.errors] == [finding.path for finding in planned.errors]


def test_the_object_itself_is_left_to_the_api_server():
    assert answer(claim(), claim("slow")).refusal is None
