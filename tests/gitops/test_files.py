import gzip
import json
import os

import pytest

from fieldlock.documents.write import to_yaml
from fieldlock.inputs.files import read_manifests
from fieldlock.model.errors import InputError
from tests.gitops.repo import config_map, deployment, plan, resource


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "wb") as file:
        file.write(
            content
            if isinstance(content, bytes)
            else (content if isinstance(content, str) else to_yaml(content)).encode()
        )
    return name


def names(path):
    return [manifest.value["metadata"]["name"] for manifest in read_manifests(path)]


def test_a_folder_gives_its_objects_once_and_nothing_else():
    write("in/a.YAML", config_map("a"))
    write("in/b.yml.gz", gzip.compress(to_yaml(config_map("b")).encode()))
    write("in/deep/c.json", json.dumps(config_map("c")))
    write("in/notes.txt", config_map("text"))
    write("in/.hidden/d.yaml", config_map("hidden"))
    write("in/values.yaml", "kind: Deployment\nreplicas: 1\n")
    write("in/tsconfig.json", '{"a": 1, // comment\n}')
    write("in/patch.yaml", "- op: remove\n  path: /spec\n")
    write("in/kind.yaml", "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []\n")
    write("in/policy.yaml", resource("fieldlock.dev/v1alpha1", "Policy", "policy", spec={}))
    for link, target in (("deep/loop", ".."), ("again.yaml", "a.YAML"), ("self.yaml", "self.yaml"), ("gone.yaml", "x")):
        os.symlink(target, f"in/{link}")
    os.mkfifo("in/pipe.yaml")
    assert names("in") == ["a", "b", "c"]


def test_lists_are_unpacked_and_keep_their_lines():
    typed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "b"}}]}
    own_kind = resource("example.com/v1", "AllowList", "c", spec={})
    write("list.yaml", {"apiVersion": "v1", "kind": "List", "items": [config_map("a"), typed, own_kind]})
    manifests = read_manifests("list.yaml")
    assert [each.value["kind"] for each in manifests] == ["ConfigMap", "ConfigMap", "AllowList"]
    assert manifests[1].origin.locate(("metadata", "name")) == ("list.yaml", 13)


def test_a_pipe_is_read_like_a_file():
    reader, writer = os.pipe()
    os.write(writer, to_yaml(config_map("a")).encode())
    os.close(writer)
    assert names(f"/dev/fd/{reader}") == ["a"]
    os.close(reader)


def test_one_side_may_be_empty():
    write("web.yaml", deployment())
    write("none.yaml", "apiVersion: v1\nkind: List\nitems: []\n")
    assert plan(os.devnull, "web.yaml").actions == {"Deployment web": "create"}
    assert plan("web.yaml", "none.yaml").actions == {"Deployment web": "delete"}
    with pytest.raises(InputError, match="no Kubernetes objects"):
        plan(os.devnull, "none.yaml")


def test_the_same_name_in_two_folders_is_two_targets_but_in_one_an_error():
    for side, app in (("old", "web"), ("new", "shop")):
        write(f"{side}/staging/web.yaml", deployment(app))
        write(f"{side}/prod/web.yaml", deployment())
    assert plan("old", "new").targets == {"staging"}
    write("new/prod/copy.yaml", deployment())
    with pytest.raises(InputError, match="given twice"):
        plan("old/prod", "new/prod")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("kind: ConfigMap\nmetadata: {name: a}\n", "new:1: apiVersion is missing"),
        ("apiVersion: v1\nkind: ConfigMap\ndata: {}\n", "new:1: metadata is missing"),
        ("apiVersion: v1\nkind: ConfigMap\nmetadata: {}\n", "new:3: metadata.name is missing"),
        (
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: no\n",
            "new:5: metadata.namespace must be text",
        ),
        (config_map("{{ .Release.Name }}"), "new:4: metadata.name is a template that is not rendered"),
        ("Error from server (Forbidden)\n", "new:1: this is not a Kubernetes object"),
        ("kind: List\nitems: [1]\n", "new:2: an item of a List must be an object"),
        (gzip.compress(b"a: 1")[:-4], "new: the gzip data is damaged"),
        (None, "new: no such file or folder"),
    ],
    ids=range(9),
)
def test_errors_name_their_cause(content, message):
    if content is not None:
        write("new", content)
    with pytest.raises(InputError, match=message):
        plan(write("old", config_map("a")), "new")


def test_a_json_file_with_a_comment_says_so(tmp_path):
    (tmp_path / "a.json").write_text('// exported\n{\n  "apiVersion": "v1",\n  "kind": "Namespace"\n}\n')
    with pytest.raises(InputError, match=r"a\.json:1: neither JSON nor YAML has // comments"):
        read_manifests(str(tmp_path / "a.json"))
