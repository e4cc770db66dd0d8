"""A sensitive field of an embedded object is in no output, also where the object is a template or itself an owner."""

import pytest
from click.testing import CliRunner

from fieldlock.cli.plan import command as plan
from fieldlock.cli.render import command as render
from fieldlock.documents.write import to_yaml
from fieldlock.model.values import HIDDEN
from tests.objects import make
from tests.policy.support import verdict, widget

POLICIES = """
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: part}
spec:
  match: {group: example.com, kind: Part, template: PartTemplate}
  fields: [{path: spec.pin, sensitive: true}, {path: spec.colour}]
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: widget}
spec:
  match: {group: example.com, kind: Widget}
  derive:
    - {target: {group: example.com, kind: PartTemplate}, path: spec.template.spec.pin, expression: object.spec.pin}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: reader}
spec:
  match: {group: example.com, kind: Reader}
  related:
    widget: {group: example.com, kind: Widget, name: "'inner'"}
  derive:
    - target: {kind: ConfigMap}
      path: data.pin
      expression: related.widget.spec.resources[0].stringData.pin.substring(1)
"""


def part(**spec):
    return make("example.com/v1", "Part", **spec)


def template(**spec):
    return make("example.com/v1", "PartTemplate", template={"spec": spec})


def inner_owner(**spec):
    return make("example.com/v1", "Widget", "inner", resources=[template(**spec)])


def inner_owner_of_a_secret(pin, colour):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"pin": pin}}
    return make("example.com/v1", "Widget", "inner", resources=[secret], colour=colour)


@pytest.fixture
def run(tmp_path):
    def run(command, *objects, flags=()):
        (tmp_path / "policy.yaml").write_text(POLICIES)
        files = [tmp_path / f"{number}.yaml" for number in range(len(objects))]
        for file, obj in zip(files, objects, strict=True):
            file.write_text(to_yaml(obj))
        arguments = [*map(str, files), f"--policy={tmp_path / 'policy.yaml'}", *flags]
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output

    return run


def test_a_diff_hides_what_is_derived_from_a_secret_that_a_related_owner_embeds(run):
    reader = make(
        "example.com/v1", "Reader", resources=[{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}]
    )
    sides = ([reader, inner_owner_of_a_secret(pin, "red")] for pin in ("hunter2-old", "hunter2-new"))
    printed = run(plan, *({"apiVersion": "v1", "kind": "List", "items": side} for side in sides), flags=["--diff"])
    assert "data.pin" in printed
    assert "unter2" not in printed


ENTRIES = [part, template, inner_owner, inner_owner_of_a_secret]


@pytest.mark.parametrize("flags", [["--diff"], ["-o", "json"]])
@pytest.mark.parametrize("entry", ENTRIES)
def test_a_plan_hides_it_and_shows_the_field_beside_it(run, entry, flags):
    old, new = entry(pin="hunter2-old", colour="red"), entry(pin="hunter2-new", colour="blue")
    printed = run(plan, widget(resources=[old]), widget(resources=[new]), flags=flags)
    assert "hunter2" not in printed
    assert "blue" in printed or (entry is inner_owner_of_a_secret and "json" in flags)


@pytest.mark.parametrize("entry", ENTRIES)
def test_render_hides_it(run, entry):
    printed = run(render, widget(resources=[entry(pin="hunter2", colour="blue")]))
    assert "hunter2" not in printed
    assert "blue" in printed


def test_a_conflict_in_a_template_hides_both_values(run):
    printed = run(render, widget(pin="hunter2-derived", resources=[template(pin="hunter2-written")]))
    assert "hunter2" not in printed
    assert "is written as (sensitive)" in printed


def test_a_lock_on_the_whole_list_does_not_show_it_to_the_webhooks_caller():
    old, new = (widget(resources=[inner_owner_of_a_secret(pin, "red")]) for pin in ("hunter2-old", "hunter2-new"))
    (finding,) = verdict("embedded: {}\nfields: [{path: spec.resources}]", old, new, at_admission=True).errors[:1]
    assert (finding.rule, finding.old, finding.new) == ("widget/spec.resources", HIDDEN, HIDDEN)


def test_a_conflict_inside_an_inner_owner_hides_both_values():
    body = "derive: [{target: {group: example.com, kind: Widget}, path: 'spec.resources[0].stringData.pin', value: x}]"
    (finding,) = verdict(body, None, widget(resources=[inner_owner_of_a_secret("hunter2", "red")])).errors
    assert "is written as (sensitive)" in finding.message
