"""Files as each release read or wrote them, in a folder named after its commit. They are never edited."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from fieldlock.cli.main import fieldlock
from fieldlock.cluster.crds import install_crd
from fieldlock.model.values import leaves_in
from tests.controller.apps import APP, CRDS, app, config, part, policies, size
from tests.controller.harness import Space, running

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/plan.json"))
FOR_PEOPLE = {"message", "notes", "hint"}

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def test_its_policies_pass_their_tests(release):
    done = CliRunner().invoke(fieldlock, ["test", str(release / "policies")])

    assert (done.exit_code, "6 passed" in done.stdout) == (0, True), done.output


def test_its_config_gives_its_json(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))

    done = CliRunner().invoke(fieldlock, ["plan", "old", "new", "--diff", "-o", "json"])

    then, now = (dict(leaves_in(json.loads(text))) for text in (Path("plan.json").read_text(), done.stdout))
    assert then["changes", 0, "allowed", "expires"] == "2999-01-01"
    assert {path: value for path, value in then.items() if FOR_PEOPLE.isdisjoint(path)}.items() <= now.items()


def test_the_controller_carries_on_with_what_it_wrote(release, control_plane, namespace):
    space, text = Space(control_plane.client, namespace), (release / "reconciled.json").read_text()
    for crd in CRDS:
        install_crd(space.client, crd)

    def restore(obj):
        metadata = obj["metadata"] | {"namespace": namespace, "resourceVersion": None}
        return space.client.create(obj | {"metadata": metadata})["metadata"]["uid"]

    owner = json.loads(text)[0]
    _, *applied = json.loads(text.replace(owner["metadata"]["uid"], restore(owner)))
    uids = [restore(obj) for obj in applied]
    space.apply(size(3))

    with running(control_plane.kubeconfig, policies(), [APP], namespace):
        space.until(part(), "spec.count", 3)
        space.patch(app(), {"spec": {"resources": [part()]}})
        space.until_gone(config())

    assert space.get(part(), "metadata.uid") == uids[0]
