import pytest

from fieldlock.documents.write import to_yaml
from tests.gitops.repo import claim, deployment, job, plan, resource


@pytest.fixture
def planned(tmp_path):
    def run(old, new):
        for name, obj in (("old.yaml", old), ("new.yaml", new)):
            (tmp_path / name).write_text(to_yaml(obj))
        return plan(tmp_path / "old.yaml", tmp_path / "new.yaml")

    return run


def encrypted(ciphertext, modified="1", **more):
    data = {"password": f"ENC[AES256_GCM,data:{ciphertext},iv:aa==,tag:bb==,type:str]"}
    return resource("v1", "Secret", "db", immutable=True, data=data, sops={"lastmodified": modified}, **more)


def with_selector(selector):
    obj = deployment()
    obj["spec"]["selector"]["matchLabels"]["app"] = selector
    return obj


@pytest.mark.parametrize(
    ("old", "new", "action", "is_gap"),
    [
        (encrypted("aa"), encrypted("bb", "2"), None, True),
        (encrypted("aa"), encrypted("aa", "2"), None, False),
        (encrypted("aa"), encrypted("aa", type="example.com/other"), "replace", False),
        (claim("10Gi"), claim("${SIZE}"), None, True),
        (claim("${SIZE}"), claim("${OTHER}"), None, True),
        (claim("${SIZE}"), claim("1Gi"), None, True),
        (deployment("web-1"), deployment("web-${N}"), None, True),
        (deployment("web-1"), deployment("shop-${N}"), "replace", False),
        (job("cd ${HOME}; a"), job("cd ${HOME}; b"), "replace", False),
        (deployment(replicas="${N}"), deployment("shop", replicas="${N}"), "replace", False),
        (deployment("${APP}"), deployment("${APP}", replicas=2), "update", False),
        (deployment(), deployment(replicas="${N}"), "update", False),
        (claim(name="other"), with_selector("${APP}"), "create", False),
        (claim(name="other"), deployment(name="${APP}-web"), "create", False),
        (claim(name="other"), deployment("${APP}", replicas=-1), "invalid", False),
    ],
)
def test_an_unknown_value_hides_only_itself(planned, old, new, action, is_gap):
    result = planned(old, new)
    assert (result.actions.get(f"{new['kind']} {new['metadata']['name']}"), bool(result.gaps)) == (action, is_gap)
