"""What an applier makes of each operator's answer, and the rules that read other objects."""

import pytest

from fieldlock.packs.load import with_packs
from fieldlock.policy.load import decode_policy
from oracle.planner import Planner
from tests.labelled import assert_right, cases_in
from tests.plan.samples import FLUX_FORCE, ORIGIN, item, marked, target, thing


def postgres(size):
    return thing("postgresql.cnpg.io/v1", "Cluster", spec={"instances": 1, "storage": {"size": size}})


def generator(name):
    generate = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "synchronize": True, "data": {"data": {}}}
    match = {"any": [{"resources": {"kinds": ["Pod"], "names": [name]}}]}
    return thing("kyverno.io/v1", "Policy", spec={"rules": [{"name": "add", "match": match, "generate": generate}]})


def queue(kind):
    spec = {"name": "orders", "type": kind, "rabbitmqClusterReference": {"name": "main"}}
    return thing("rabbitmq.com/v1beta1", "Queue", spec=spec)


def topic(partitions):
    return thing("kafka.strimzi.io/v1", "KafkaTopic", spec={"partitions": partitions})


def elasticsearch(size):
    template = {"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": size}}}}
    spec = {"version": "9.0.0", "nodeSets": [{"name": "hot", "volumeClaimTemplates": [template]}]}
    return thing("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", spec=spec)


def scaled(name, workload="web", **more):
    spec = {"scaleTargetRef": {"name": workload}, "triggers": [{"type": "cron", "metadata": {}}]}
    return thing("keda.sh/v1alpha1", "ScaledObject", name, spec=spec | more)


@pytest.mark.parametrize(
    ("old", "new", "under_flux", "under_kubectl"),
    [
        pytest.param(postgres("2Gi"), postgres("1Gi"), "recreated", "recreated", id="a 422"),
        pytest.param(generator("a"), generator("b"), "recreated", "refused", id="the words that Flux looks for"),
        pytest.param(queue("classic"), queue("quorum"), "refused", "refused", id="neither"),
        pytest.param(topic(6), topic(3), "ignored", "ignored", id="no webhook"),
    ],
)
def test_force_deletes_only_on_some_answers(old, new, under_flux, under_kubectl):
    changes = [item(old, new, applier, force=True) for applier in ("flux", "kubectl")]

    assert [change.outcome.result for change in changes] == [under_flux, under_kubectl]
    assert all(change.blocks for change in changes)


def test_an_object_that_asks_for_force_passes_only_if_it_holds_no_data():
    database = item(postgres("2Gi"), marked(postgres("1Gi"), FLUX_FORCE), "flux")
    policy = item(generator("a"), marked(generator("b"), FLUX_FORCE), "flux")

    assert (database.blocks, policy.blocks) == (True, False)
    assert "data" in database.outcome.destroys


def test_a_deletion_blocks_and_names_the_version_that_was_read():
    change = item(postgres("2Gi"), None, "flux")

    assert change.blocks
    assert "pack operators (cloudnative-pg v1.30.0)" in change.checked_by


def test_an_autoscaler_frees_the_claims_of_elasticsearch():
    spec = {"elasticsearchRef": {"name": "web"}, "policies": []}
    autoscaler = thing("autoscaling.k8s.elastic.co/v1alpha1", "ElasticsearchAutoscaler", spec=spec)

    assert Planner().plan_pair(elasticsearch("2Gi"), elasticsearch("1Gi")).action == "reject"
    assert Planner().plan_pair(elasticsearch("2Gi"), elasticsearch("1Gi"), [autoscaler]).action == "update"


TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
HPA = thing("autoscaling/v2", "HorizontalPodAutoscaler", "hpa", spec={"scaleTargetRef": TARGET, "maxReplicas": 2})
TAKES_OVER = marked(
    scaled("new", advanced={"horizontalPodAutoscalerConfig": {"name": "hpa"}}),
    {"scaledobject.keda.sh/transfer-hpa-ownership": "true"},
)


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        pytest.param(scaled("old"), scaled("new"), True, id="renamed"),
        pytest.param(HPA, scaled("new"), True, id="in the place of an autoscaler"),
        pytest.param(HPA, TAKES_OVER, False, id="taking one over"),
        pytest.param(marked(HPA, {"validations.keda.sh/hpa-ownership": "false"}), scaled("new"), False, id="exempt"),
        pytest.param(scaled("old", "api"), scaled("new"), False, id="another workload"),
        pytest.param(scaled("new"), scaled("new", maxReplicaCount=9), False, id="itself"),
    ],
)
def test_keda_wants_one_scaler_for_a_workload(old, new, warns):
    (change,) = (change for change in Planner().plan(target(old, new)) if change.id.name == "new")

    assert (bool(change.verdict.warnings), change.blocks) == (warns, False)


@pytest.mark.parametrize(
    ("override", "new"),
    [
        ({"pack": "operators", "upstream": "cloudnative-pg"}, None),
        ({"pack": "operators", "kind": "Cluster.postgresql.cnpg.io"}, None),
        ({"policy": "operators-cloudnative-pg-cluster", "rule": "storage-size"}, postgres("1Gi")),
    ],
)
def test_an_override_turns_off_a_project_a_kind_or_a_rule(override, new):
    planner = with_override(override | {"enabled": False})

    assert not item(postgres("2Gi"), new, planner=planner).blocks
    assert item(topic(6), topic(3), planner=planner).blocks


def test_zalandos_setting_for_claims_is_a_parameter():
    spec = {"teamId": "a", "numberOfInstances": 1, "volume": {"size": "1Gi"}, "postgresql": {"version": "17"}}
    cluster = thing("acid.zalan.do/v1", "postgresql", spec=spec)
    planner = with_override({"policy": "operators-zalando-postgres-postgresql", "params": {"deletesClaims": False}})

    assert (item(cluster, None).blocks, item(cluster, None, planner=planner).blocks) == (True, False)


def with_override(override):
    policy = {"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": {"name": "ours"}}
    return Planner(with_packs([decode_policy(policy | {"spec": {"overrides": [override]}}, ORIGIN)]))


@pytest.mark.parametrize("case", cases_in("operator-webhooks.jsonl"))
def test_labelled_cases(case):
    assert_right(case, Planner().plan_pair(case["old"], case["new"]))
