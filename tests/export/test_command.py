from click.testing import CliRunner

from fieldlock.cli.main import fieldlock
from fieldlock.documents.read import read_documents
from fieldlock.export.vap import export_vap
from fieldlock.packs.load import with_packs
from fieldlock.policy.format import PolicySpec
from fieldlock.policy.policy_set import PolicySet
from tests.export.crds import SCALED
from tests.export.judges import policy

POLICY = """
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: mine}
spec:
  match: {group: example.com, kind: Database}
  fields:
    - path: spec.engine
    - {name: "two\\nkind: Pod", path: spec.sizes, compare: [set, quantity]}
"""


def test_what_is_left_out_is_on_stderr_and_in_the_output(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    done = CliRunner().invoke(fieldlock, ["export", "vap", "--policy", str(tmp_path)])
    assert done.exit_code == 0, done.output
    comments = [line for line in done.stdout.splitlines() if line.startswith("# Not exported: ")]
    assert len(comments) == len(done.stderr.splitlines())
    for rule in ("mine/two", "shared-target-group", "last-system-pool", "aso-machine-pool/spec.count", "delete guard"):
        assert rule in done.stderr
        assert any(rule in comment for comment in comments)
    objects = [document.value for document in read_documents(done.stdout.encode(), "out.yaml") if document.value]
    assert {obj["kind"] for obj in objects} == {"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}
    assert [obj["metadata"]["name"] for obj in objects].count("fieldlock.database.example.com") == 2
    for validation in (each for obj in objects for each in obj["spec"].get("validations", ())):
        assert validation["reason"] in ("Forbidden", "Invalid")
        assert validation["message"]


def test_each_rule_of_the_packs_is_exported_or_listed():
    packs = with_packs().for_admission()
    export = export_vap(packs)
    text = "\n".join(each["expression"] for obj in export.objects for each in obj["spec"].get("variables", ()))
    listed = {omission.rule for omission in export.omissions}
    # It is about an old manifest, which admission never sees.
    listed.add("target-group-binding/empty-vpc-id")
    for each in packs.policies:
        for entry in (*each.spec.fields, *each.spec.checks, *each.spec.derive, *each.python_checks, *each.mutators):
            assert each.rule_id(entry) in listed or f"'{each.rule_id(entry)}'" in text or not entry.enabled


def test_the_export_knows_every_part_of_the_format():
    """When this fails, export the new key or list it as left out, and then name it here."""
    judged = "match when on_change waivable hint exempt sensitive params defaults fields checks overrides"
    listed = "related embedded derive"
    not_for_admission = (
        "description deletion_loses deletion_loses_when defaults_complete enforced_by when_ignored upstream"
    )
    assert set(PolicySpec.__struct_fields__) == set(f"{judged} {listed} {not_for_admission}".split())


def test_a_rule_that_a_scale_cannot_decide_is_listed():
    scaled = policy(match={"kind": "Scaled"}, fields=[{"path": "spec.size", "when": "object.spec.mode == 'fixed'"}])
    assert "on the scale subresource" in export_vap(PolicySet([scaled]), [SCALED]).omissions[0].reason
    assert "--crds" in export_vap(PolicySet([scaled])).omissions[0].reason
