import pytest

from fieldlock.engine.rulebook import Rulebook
from fieldlock.model.lookup import LookupFailed, NoLookup, ObjectSet
from fieldlock.model.rules import KindRules
from fieldlock.webhook.admit import admit, as_warning
from fieldlock.webhook.deletion import SearchResult
from fieldlock.webhook.review import MAX_DEPTH, decode_review
from tests.admission.crds import crd
from tests.objects import aks_control_plane, aks_pool, arn, binding, make
from tests.webhook.reviews import FLUX_DELETES, PROTECTED, database, policies, policy, review

ENGINE_LOCKED = policy(fields=[{"path": "spec.engine"}])
SMALL = {"path": "spec.size", "expression": "object.spec.size <= 10"}
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "fleet"}}


class Cluster(ObjectSet):
    complete = True

    def __init__(self, *objects, unserved=()):
        super().__init__(objects)
        self._labelled = SearchResult(objects, unserved)

    def labelled_in(self, namespace):
        return self._labelled


class Unreachable:
    complete = True

    def find(self, question):
        raise LookupFailed("no answer")

    labelled_in = find


def ask(old, new, *texts, phase="validate", related=None, **request):
    decoded = decode_review(review(old, new, **request))
    return admit(decoded, phase, Rulebook(policies(*texts)), related or NoLookup())


def code(answer):
    if answer.refusal and answer.refusal.code != 422:
        assert not FLUX_DELETES.search(answer.refusal.message)
    return answer.refusal.code if answer.refusal else 200


@pytest.mark.parametrize(
    ("old", "new", "early", "validate"),
    [
        (database(engine="a"), database(engine="b"), 403, 403),
        (database(engine="a"), database(), 200, 403),
        (database(engine={"a": [1]}), database(engine={"a": [True]}), 403, 403),
        (database(engine={"a": [1]}), database(engine={"a": [1.0]}), 200, 200),
        (binding(), binding(targetGroupARN=arn("next")), 200, 422),
        (binding(), binding(targetGroupARN=arn("next"), nodeSelector={}), 403, 403),
        (aks_control_plane(), aks_control_plane(networkPlugin="kubnet"), 403, 403),
        (aks_control_plane(), aks_control_plane(networkPlugin="azure"), 200, 200),
    ],
)
def test_early_refuses_only_what_is_certain_and_never_asks_for_recreation(old, new, early, validate):
    assert code(ask(old, new, ENGINE_LOCKED, phase="early")) == early
    assert code(ask(old, new, ENGINE_LOCKED)) == validate


def test_a_failed_lookup_turns_replace_into_a_403():
    assert code(ask(binding(), binding(targetGroupARN=arn("next")), related=Cluster())) == 422
    assert code(ask(binding(), binding(targetGroupARN=arn("next")), related=Unreachable())) == 403


@pytest.mark.parametrize("phase", ["early", "validate"])
def test_an_internal_error_is_a_403_that_quotes_nothing(phase, caplog):
    class Broken:
        def rules_for(self, kind, version):
            return KindRules(rules=(self,))

        def check(self, change):
            raise ValueError("hunter2 is immutable")

    answer = admit(decode_review(review(database(), database())), phase, Rulebook(policies(), [Broken()]), NoLookup())

    assert code(answer) == 403
    assert "ValueError" in caplog.text
    assert "hunter2" not in answer.refusal.message + caplog.text


def test_the_deepest_review_that_is_read_can_be_judged():
    def deep(value):
        for _ in range(MAX_DEPTH - 2):
            value = {"a": value}
        return database(engine=value)

    assert "cannot be changed" in ask(deep(1), deep(2), ENGINE_LOCKED).refusal.message


def test_what_a_webhook_must_let_through():
    exempt = {"path": "spec.subnet", "exempt": {"users": ["operator"]}}
    rules = policy(fields=[{"path": "spec.disk", "compare": "quantity"}, exempt], checks=[SMALL])
    leaving = {"deletionTimestamp": "2026-01-01T00:00:00Z"}
    held = database(size=99, disk="1Gi", metadata={**leaving, "finalizers": ["example.com/hold"]})

    assert code(ask(database(size=1, disk="4096Mi"), database(size=1, disk="4Gi"), rules)) == 200
    assert code(ask(held, database(size=99, disk="1Gi", metadata=leaving), rules)) == 200
    assert code(ask(held, database(size=99, disk="2Gi", metadata=leaving), rules)) == 403
    assert code(ask(None, aks_pool(subnetName="filled-in", name="pool0"))) == 200
    for user, expected in (("operator", 200), ("someone", 403)):
        assert code(ask(database(size=1), database(size=1, subnet="a"), rules, userInfo={"username": user})) == expected


def test_warn_mode_says_what_would_have_happened_in_harmless_words():
    answer = as_warning(ask(binding(), binding(targetGroupARN="field is immutable"), related=Cluster()))

    assert answer.refusal is None
    assert answer.warnings[0].startswith("fieldlock would ask for re-creation: spec.targetGroupARN")
    assert not FLUX_DELETES.search(" ".join(answer.warnings))


def test_a_status_update_is_refused_with_a_403_but_not_for_what_it_leaves_alone():
    rules = policy(onChange="replace", fields=[{"path": "status.id"}], checks=[SMALL])

    def update(**status):
        old = {**database(size=99), "status": {"id": 1}}
        return ask(old, {**old, "status": status}, rules, subResource="status")

    assert code(update(id=1, ready=True)) == 200
    assert code(update(id=2)) == 403


def scale(before, after, rules, resource=("apps", "deployments"), related=None):
    old, new = (make("autoscaling/v1", "Scale", replicas=count or None) for count in (before, after))
    target = {"group": resource[0], "version": "v1", "resource": resource[1]}
    return ask(old, new, rules, subResource="scale", resource=target, related=related)


def test_a_scale_is_judged_as_the_change_that_it_makes():
    fits = {"path": "spec.replicas", "expression": "object.spec.replicas <= object.spec.most"}
    rules = policy("Deployment", "apps", checks=[fits], fields=[{"path": "spec.replicas", "rule": "noDecrease"}])
    cluster = Cluster(make("apps/v1", "Deployment", replicas=2, most=4))

    assert [code(scale(2, count, rules, related=cluster)) for count in (0, 1, 2, 4, 5)] == [403, 403, 200, 200, 403]
    assert code(scale(5, 6, rules, related=cluster)) == 403
    assert "Deployment fleet/demo" in scale(2, 1, rules, related=cluster).refusal.message
    assert code(scale(2, 3, rules, related=Unreachable())) == 403
    assert code(scale(2, 1, rules, ("apps", "statefulsets"), cluster)) == 200


def test_without_a_cluster_a_lock_on_replicas_still_holds_and_the_rest_warns():
    rules = policy("Deployment", "apps", onChange="replace", fields=[{"path": "spec.replicas", "rule": "noDecrease"}])

    assert code(scale(2, 1, rules)) == 403
    assert code(scale(2, 3, rules)) == 200
    assert "not checked" in scale(2, 3, rules).warnings[0]
    assert "not checked" in scale(2, 1, ENGINE_LOCKED, ("example.com", "databases")).warnings[0]


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (database(metadata=PROTECTED), 403),
        (database(metadata={"labels": {"fieldlock.dev/protect": "false"}}), 200),
        (database(metadata={**PROTECTED, "deletionTimestamp": "2026-01-01T00:00:00Z"}), 200),
        (make("v1", "Pod", metadata=PROTECTED), 200),
        (make("v1", "Endpoints", metadata=PROTECTED), 200),
        (make("discovery.k8s.io/v1", "EndpointSlice", metadata=PROTECTED), 200),
    ],
)
def test_the_guard(obj, expected):
    assert code(ask(obj, None)) == expected


@pytest.mark.parametrize("container", [NAMESPACE, crd("example.com", "Database", {})], ids=["namespace", "crd"])
def test_a_holder_is_deleted_only_if_it_is_known_to_hold_nothing_protected(container):
    protected = Cluster(database(metadata=PROTECTED))

    assert "holds the protected Database fleet/demo" in ask(container, None, related=protected).refusal.message
    assert code(ask(container, None, related=Cluster(make("v1", "Pod", metadata=PROTECTED)))) == 200
    assert code(ask(container, None, related=Unreachable())) == 403
    assert "no cluster" in ask(container, None).warnings[0]


def test_an_api_that_is_down_is_named_but_does_not_hold_every_namespace():
    answer = ask(NAMESPACE, None, related=Cluster(unserved=["metrics.k8s.io/v1beta1"]))

    assert code(answer) == 200
    assert "metrics.k8s.io/v1beta1" in answer.warnings[0]


@pytest.mark.parametrize("phase", ["early", "validate"])
def test_no_rule_keeps_the_label_on(phase):
    stays = {"path": "metadata.labels", "expression": "has(object.metadata.labels)"}
    rules = policy(fields=[{"path": "metadata.labels"}, {"path": "spec.engine"}], checks=[SMALL, stays])
    stored = database(size=99, metadata=PROTECTED)

    assert code(ask(stored, database(size=99), rules, phase=phase)) == 200
    assert code(ask(stored, database(size=99, engine="other"), rules, phase=phase)) == 403
    assert code(ask(stored, database(size=99, metadata={"labels": {"a": "b"}}), rules, phase=phase)) == 403
