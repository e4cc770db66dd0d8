"""What a policy says of whatever else enforces its rules, and of where they were read."""

import pytest
from msgspec.structs import replace

from fieldlock.model.errors import InputError
from fieldlock.model.objects import GroupKind
from fieldlock.policy.format import Override
from fieldlock.policy.policy_set import PolicySet
from oracle.planner import Planner
from tests.plan.samples import database, item, policies

MOVED = database(region="south")
DATABASE = GroupKind("example.com", "Database")


def planned(new=MOVED, applier="flux", old=None, **spec):
    return item(old or database(), new, applier, force=True, planner=Planner(policies(**spec)))


@pytest.mark.parametrize("on_change", ["reject", "replace"])
@pytest.mark.parametrize(
    ("enforcer", "forced_flux", "forced_kubectl"),
    [
        ("crd", "recreated", "recreated"),
        ("webhookImmutable", "recreated", "refused"),
        ("webhookPlain", "refused", "refused"),
        ("controller", "ignored", "ignored"),
    ],
)
def test_an_entry_names_its_own_enforcer(enforcer, on_change, forced_flux, forced_kubectl):
    spec = {"enforcedBy": "cloud", "fields": [{"path": "spec.region", "enforcedBy": enforcer, "onChange": on_change}]}

    results = [planned(applier=applier, **spec).outcome.result for applier in ("flux", "kubectl")]

    assert results == [forced_flux, forced_kubectl]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"enforcedBy": "controller"}, "the operator will not apply it"),
        ({"enforcedBy": "cloud", "whenIgnored": "a second database is created"}, "a second database is created"),
    ],
)
def test_an_ignored_change_is_told_in_the_words_of_its_rule(spec, words):
    assert planned(**spec).outcome.message.startswith(f"accepted, but {words}, unless")


def test_a_crd_replaces_the_rules_that_were_copied_from_one():
    copied = policies(enforcedBy="crd")

    assert copied.rules_for(DATABASE, "v1").rules
    assert not copied.rules_for(DATABASE, "v1", has_crd=True).rules


@pytest.mark.parametrize(("spec", "loses"), [({"keep": True}, None), ({"keep": False}, "the data"), ({}, "the data")])
def test_a_loss_can_depend_on_the_object_and_stands_if_that_cannot_be_told(spec, loses):
    change = planned(None, old=database(**spec), deletionLoses="the data", deletionLosesWhen="!object.spec.keep")

    assert change.loses == loses


def test_findings_name_the_upstream():
    change = planned(upstream={"name": "db-operator", "version": "v1.2"})

    assert change.checked_by == ("policy database (db-operator v1.2)",)
    assert change.verdict.findings[0].upstream == "db-operator v1.2"


@pytest.mark.parametrize(("value", "action"), [(0, "update"), (False, "update"), ([], "update"), (1, "reject")])
def test_zero_is_absent(value, action):
    change = planned(database(size=value), fields=[{"path": "spec.size", "compare": "zeroIsAbsent"}])

    assert change.verdict.action == action


def overridden(**override):
    def in_pack(kind, upstream):
        (policy,) = policies(kind=kind, upstream={"name": upstream, "version": "v1"}).own
        return replace(policy, name=kind, pack="stores")

    (author,) = policies(kind="Other").own
    author = replace(author, spec=replace(author.spec, overrides=(Override(pack="stores", enabled=False, **override),)))
    return PolicySet([in_pack("Database", "sql"), in_pack("Queue", "mq"), author])


@pytest.mark.parametrize("override", [{"upstream": "sql"}, {"kind": "Database"}, {"kind": "Database.example.com"}])
def test_an_override_can_choose_an_upstream_or_a_kind(override):
    assert [kind.kind for kind in overridden(**override).kinds] == ["Other", "Queue"]


@pytest.mark.parametrize(("key", "meant"), [("upstream", "sql"), ("kind", "Queue")])
def test_a_misspelt_choice_is_an_error(key, meant):
    with pytest.raises(InputError, match=f"there is no {key} .*{meant}"):
        overridden(**{key: f"{meant}l"})
