"""A pack is a folder of data, and may be for `plan` alone."""

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from fieldlock.authoring.explain import Explainer
from fieldlock.cli.manifests import command as manifests
from fieldlock.documents.read import read_documents
from fieldlock.documents.write import to_yaml
from fieldlock.engine.registration import coverage_of, reads_of
from fieldlock.engine.rulebook import Rulebook
from fieldlock.export.vap import export_vap
from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action
from fieldlock.model.names import is_kubernetes_group
from fieldlock.model.objects import GroupKind
from fieldlock.packs.load import PackFolder, shipped_packs
from fieldlock.policy.format import Override
from fieldlock.policy.policy_set import PolicySet
from fieldlock.webhook import serve
from tests.objects import make
from tests.policy.support import policies, verdict

ANVIL, ROCKET = GroupKind("acme.example.com", "Anvil"), GroupKind("acme.example.com", "Rocket")
INDEX = """
admission: false
kinds:
  - {group: acme.example.com, kind: Anvil, plural: anvils, file: tools.yaml}
  - {group: acme.example.com, kind: Rocket, plural: rockets, file: tools.yaml}
  - {group: acme.example.com, kind: Magnet, plural: magnets, file: magnet.yaml}
"""
POLICY = """
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: acme-tools-KIND}
spec:
  match: {group: acme.example.com, kind: KIND}
  related: {shop: {group: acme.example.com, kind: KINDShop}}
  fields: [{path: spec.weight}]
"""
ANVIL_CRD = {"spec": {"group": ANVIL.group, "names": {"kind": "Anvil", "plural": "anvils"}}}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "acme_tools"
    folder.mkdir()
    (folder / "pack.yaml").write_text(INDEX)
    (folder / "tools.yaml").write_text(POLICY.replace("KIND", "Anvil") + POLICY.replace("KIND", "Rocket"))
    (folder / "magnet.yaml").write_text(POLICY.replace("KIND", "Magnet"))
    return folder


def with_pack(folder, overrides=None):
    own = policies("fields: [{path: spec.a}]").own if overrides else []
    own = [replace(policy, spec=replace(policy.spec, overrides=overrides)) for policy in own]
    return PolicySet(own, [PackFolder(folder).pack])


def heavier_anvil(policy_set):
    old, new = (make("acme.example.com/v1", "Anvil", weight=weight) for weight in (1, 2))
    return verdict(policy_set, old, new).action


def test_only_the_file_of_a_kind_that_is_asked_for_is_read(folder):
    (folder / "magnet.yaml").unlink()
    assert heavier_anvil(with_pack(folder)) is Action.REJECT
    assert heavier_anvil(with_pack(folder, (Override(pack="acme-tools", on_change="replace"),))) is Action.REPLACE


def test_a_pack_that_is_not_for_admission_serves_plan_and_explain(folder):
    explainer = Explainer(with_pack(folder), [], "1.34")
    assert ROCKET in explainer.covered()["pack acme-tools"]
    assert [fact.source for fact in explainer.facts(ROCKET)] == ["acme-tools-Rocket/spec.weight"]


@pytest.mark.parametrize(("crds", "kinds"), [([], []), ([ANVIL_CRD], ["Anvil"])])
def test_at_admission_it_holds_only_for_kinds_whose_crd_is_given(folder, crds, kinds):
    policy_set = with_pack(folder)
    assert heavier_anvil(policy_set) is Action.REJECT

    assert [coverage.kind.kind for coverage in coverage_of(policy_set, crds)] == kinds
    assert [read.kind.kind for read in reads_of(policy_set, crds)] == [f"{kind}Shop" for kind in kinds]
    exported = {obj["metadata"]["name"] for obj in export_vap(policy_set, crds).objects} - {"fieldlock-delete-guard"}
    assert exported == {f"fieldlock.{kind.lower()}.acme.example.com" for kind in kinds}
    served = policy_set.for_admission(crds)
    assert [kind.kind for kind in (ANVIL, ROCKET) if Rulebook(served).rules_for(kind, "v1")] == kinds
    assert [coverage.kind.kind for coverage in coverage_of(served)] == kinds


def test_an_override_of_it_is_no_error_at_admission(folder):
    policy_set = with_pack(folder, (Override(policy="acme-tools-Anvil", severity="warning"),))
    assert [coverage.kind.kind for coverage in coverage_of(policy_set)] == ["Widget"]


@pytest.mark.parametrize(
    "override",
    [
        Override(pack="acme", enabled=False),
        Override(policy="acme-tools-Piano", enabled=False),
        Override(pack="acme-tools", rule="spec.height", enabled=False),
        Override(policy="acme-tools-Magnet", params={"pull": 1}),
    ],
)
def test_an_override_that_names_nothing_is_refused_before_any_kind_is_asked_for(folder, override):
    with pytest.raises(InputError, match="there is no"):
        with_pack(folder, (override,))


def test_a_mistake_in_the_index_has_its_line(folder):
    (folder / "pack.yaml").write_text(INDEX.replace("plural: rockets", "plurals: rockets"))
    with pytest.raises(InputError, match=r"pack.yaml:5.*did you mean 'plural'"):
        PackFolder(folder)


@pytest.mark.parametrize("is_named", [False, True])
def test_the_installed_webhook_enforces_the_kinds_that_manifests_was_given(folder, tmp_path, monkeypatch, is_named):
    monkeypatch.setattr("fieldlock.packs.load.shipped_packs", lambda: [PackFolder(folder).pack])
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "anvils"}}
    (tmp_path / "crd.yaml").write_text(to_yaml({**head, **ANVIL_CRD}))
    flags = [f"--crds={tmp_path / 'crd.yaml'}"] if is_named else []
    printed = CliRunner().invoke(manifests, ["--image=fieldlock", *flags], catch_exceptions=False).stdout_bytes
    by_kind = {document.value["kind"]: document.value for document in read_documents(printed, "printed")}

    (container,) = by_kind["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert ("--crds=/etc/fieldlock/crds" in container["args"], "ConfigMap" in by_kind) == (is_named, is_named)
    mounted = tmp_path / "crds.yaml"
    mounted.write_text(by_kind["ConfigMap"]["data"]["crds.yaml"] if is_named else "")
    assert serve._enforced((), (str(mounted),) if is_named else ()).kinds == ([ANVIL] if is_named else [])


def test_no_pack_is_about_a_group_of_kubernetes_itself():
    """`PolicySet` would never ask the pack for that kind."""
    assert [kind for pack in shipped_packs() for kind in pack.kinds if is_kubernetes_group(kind.group)] == []
