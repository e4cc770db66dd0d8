from fieldlock.model.findings import Action
from tests.policy.support import error_paths, verdict, widget

DEFAULTED = """
defaults:
  - {path: spec.engine, value: postgres}
  - {path: spec.dbName, expression: object.metadata.name}
  - {path: spec.group, expression: "'of-' + object.spec.?team.orValue('')"}
  - {path: "spec.users[*].home", expression: "'/home/' + item.name"}
  - {path: spec.backup.days, value: 7, createParents: false}
fields:
  - path: spec.engine
  - path: spec.dbName
  - path: spec.group
  - path: spec.users[name].home
  - path: spec.backup
"""


def test_writing_out_or_dropping_a_default_changes_nothing():
    terse = widget(users=[{"name": "a"}], backup={})
    full = widget(engine="postgres", dbName="demo", users=[{"name": "a", "home": "/home/a"}], backup={"days": 7})
    assert verdict(DEFAULTED, terse, full).action is Action.UNCHANGED
    assert verdict(DEFAULTED, full, terse).action is Action.UNCHANGED


def test_dropping_another_value_changes_it_to_the_default():
    (finding,) = verdict(DEFAULTED, widget(engine="mysql"), widget()).errors
    assert (finding.old, finding.new) == ("mysql", "postgres")


def test_a_default_is_not_computed_again_under_apply():
    assert verdict(DEFAULTED, widget(team="a"), widget(team="b")).action is Action.UPDATE


def test_a_default_need_not_create_its_parent():
    assert error_paths(verdict(DEFAULTED, widget(), widget(backup={}))) == ["spec.backup"]


def test_a_default_that_cannot_be_evaluated_refuses_only_the_new_object():
    body = "defaults: [{path: spec.group, expression: object.spec.team}]"
    assert verdict(body, None, widget()).action is Action.REJECT
    assert verdict(body, widget(), widget(team="a")).action is Action.UPDATE


def test_the_objects_that_were_given_are_left_alone():
    old, new = widget(users=[{"name": "a"}]), widget(users=[{"name": "b"}])
    verdict(DEFAULTED, old, new)
    assert (old, new) == (widget(users=[{"name": "a"}]), widget(users=[{"name": "b"}]))


def test_a_default_made_from_a_sensitive_value_is_sensitive():
    body = """
    sensitive: [spec.password, "spec.users[name].password"]
    defaults:
    - {path: spec.url, expression: "'db://' + object.spec.password"}
    - {path: "spec.users[*].url", expression: "'db://' + item.password"}
    - {path: "spec.users[*].login", expression: item.name}
    fields: [{path: spec.url}, {path: "spec.users[name].url"}, {path: "spec.users[name].login"}]
    """
    user = {"name": "ann", "password": "hunter2"}
    old = widget(password="hunter2", users=[user])
    new = widget(password="hunter2", url="x", users=[user | {"url": "x", "login": "x"}])
    errors = verdict(body, old, new).errors
    assert len(errors) == 3
    assert "hunter2" not in repr(errors)
    assert errors[2].old == "ann"


def test_a_default_that_is_given_up_on_the_old_side_never_asks_for_recreation():
    body = """
        defaults: [{path: spec.size, expression: "object.spec.l.all(a, object.spec.l.all(b, a + b >= 0)) ? 1 : 2"}]
        fields: [{path: spec.size, onChange: replace}]
    """
    assert verdict(body, widget(l=list(range(1100))), widget(l=[])).action == "reject"
