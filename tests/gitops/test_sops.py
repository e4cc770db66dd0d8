"""Files that the real sops encrypted."""

import subprocess

import pytest

from fieldlock.cluster.sandbox.tools import tool_path
from tests.gitops.repo import deployment, flux_kustomization, resource

# A public key for age. Nothing is decrypted, so its private key was not kept.
RECIPIENT = "age18am0jmhjsuvafswcc0drlgaq2kwtrgwxqsaywep85k5qq6f9g5wsgq54wy"
DATA_ONLY = "--encrypted-regex=^(data|stringData)$"


@pytest.fixture(scope="session")
def sops():
    return tool_path("sops")


def secret(password):
    return resource("v1", "Secret", "db", "shop", immutable=True, stringData={"password": password, "port": "5432"})


def generator(**source):
    entry = {"name": "db", "options": {"immutable": True, "disableNameSuffixHash": True}, **source}
    return {"app/kustomization.yaml": {"resources": ["web.yaml"], "secretGenerator": [entry]}}


@pytest.mark.parametrize(
    ("file", "content", "options", "others"),
    [
        ("db.yaml", secret, [DATA_ONLY], {}),
        ("db.json", secret, [DATA_ONLY, "--input-type=yaml"], {}),
        ("db.yaml", secret, [], {}),
        ("db.env", "PASSWORD={}\n".format, [], generator(envs=["db.env"])),
        ("db.ini", "[db]\npassword = {}\n".format, [], generator(files=["db.ini"])),
        ("db.key", str, [], generator(files=["db.key"])),
    ],
    ids=["values", "values in JSON", "everything", "env file", "ini file", "binary file"],
)
def test_a_changed_secret_is_a_gap_and_never_a_verdict(repo, sops, file, content, options, others):
    def write_encrypted(password):
        repo.write({f"app/{file}": content(password)})
        command = [sops, "--encrypt", "--in-place", f"--age={RECIPIENT}", *options, f"app/{file}"]
        subprocess.run(command, check=True)

    write_encrypted("hunter2")
    sync = flux_kustomization("app", "./app", decryption={"provider": "sops"})
    repo.commit({"sync.yaml": sync, "app/web.yaml": deployment(), **others})
    write_encrypted("swordfish")
    planned = repo.plan()
    assert (planned.status, planned.actions.get("Secret db", "update"), len(planned.gaps)) == (0, "update", 1)
    assert repo.plan("--strict").status == 1


@pytest.mark.parametrize(("annotations", "status"), [({}, 1), ({"kustomize.toolkit.fluxcd.io/decrypt": "Disabled"}, 0)])
def test_a_secret_needs_decryption_to_be_turned_on(repo, sops, annotations, status):
    repo.commit({"sync.yaml": flux_kustomization("app", "./app"), "app/web.yaml": deployment()})
    written = secret("hunter2")
    repo.write({"app/db.yaml": {**written, "metadata": {**written["metadata"], "annotations": annotations}}})
    subprocess.run([sops, "--encrypt", "--in-place", f"--age={RECIPIENT}", DATA_ONLY, "app/db.yaml"], check=True)
    planned = repo.plan()
    assert (planned.status, "without spec.decryption" in planned.output) == (status, bool(status))
