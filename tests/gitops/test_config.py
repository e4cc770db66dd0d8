import datetime

import pytest

from fieldlock.gitops.trees import read_branch
from fieldlock.inputs.config import read_config
from fieldlock.inputs.options import SourceOptions
from fieldlock.model.errors import InputError
from tests.gitops.repo import chart, config_map, deployment, resource

CONFIG = ".fieldlock.yaml"


def test_with_a_config_the_branch_is_all_that_ci_needs(repo, monkeypatch):
    spec = {"match": {"group": "", "kind": "ConfigMap"}, "fields": [{"path": "data.region"}]}
    repo.commit(
        {
            CONFIG: {"policies": ["policies"], "exclude": ["examples/"]},
            "policies/maps.yaml": resource("fieldlock.dev/v1alpha1", "Policy", "maps", spec=spec),
            "app/map.yaml": config_map("site", region="east"),
        }
    )
    repo.write({"app/map.yaml": config_map("site", region="west"), "examples/web.yaml": deployment()})
    monkeypatch.chdir("app")
    assert repo.plan().actions == {"ConfigMap site": "reject"}


def test_targets(repo):
    targets = [
        {
            "name": "prod",
            "paths": ["./web/", "shared"],
            "values": ["prod.yaml"],
            "releaseName": "p",
            "applier": "argocd",
        },
        {"name": "staging", "paths": ["web"], "namespace": "test", "kubernetesVersion": "1.33"},
    ]
    repo.commit(
        {CONFIG: {"targets": targets}, **chart("web"), "prod.yaml": "app: prod", "shared/a.yaml": config_map("a")}
    )
    repo.write({"web/values.yaml": "app: shop", "shared/a.yaml": config_map("a", b="c"), "other.yaml": config_map("d")})
    assert [(each["target"], each["name"], each["action"]) for each in repo.plan().changes] == [
        ("prod", "a", "update"),
        ("staging", "release-name", "replace"),
    ]
    options = SourceOptions(
        kubernetes_version="1.34", targets=tuple(t.as_options() for t in read_config(CONFIG).targets)
    )
    found = [(each.applier, each.kubernetes_version) for each in read_branch("main", (), options).targets]
    assert found == [("argocd", None), (None, "1.33")]


def test_a_target_whose_path_does_not_exist_is_an_error(repo):
    repo.commit({CONFIG: {"targets": [{"name": "prod", "paths": ["typo"]}]}})
    with pytest.raises(InputError, match="typo of the target prod"):
        repo.plan()


def test_an_allowance_and_empty_sections(repo):
    repo.write({CONFIG: "exclude:\nallow:\n- {object: Job a/b, reason: why, expires: 2030-01-31}\n"})
    config = read_config(CONFIG)
    assert (config.exclude, config.allow[0].expires) == ((), datetime.date(2030, 1, 31))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("crds: []\nexcludes: [a]\n", 2, "did you mean 'exclude'"),
        ("targets:\n- name: a\n  path: [a]\n", 3, "did you mean 'paths'"),
        ("applier: argo\n", 1, "argocd"),
        ("kubernetesVersion: 1.30\n", 1, "in quotes"),
        ("targets:\n- {name: a, paths: [a]}\n- {name: a, paths: [b]}\n", 3, "two targets"),
        ("targets:\n- {name: a, paths: [../a]}\n", 2, "outside the repository"),
        ("policies:\n- ..\n", 2, "outside the repository"),
        ("policies:\n- typo\n", 2, "no file or folder typo"),
        ("allow:\n- {object: a, reason: b}\n", 2, "expires"),
        ("crds: []\n---\ncrds: []\n", 3, "one document"),
    ],
)
def test_errors_give_line_and_cause(repo, text, line, cause):
    repo.write({CONFIG: text})
    with pytest.raises(InputError, match=cause) as raised:
        read_config(CONFIG)
    assert raised.value.location == (CONFIG, line)


def test_an_allowance_reaches_the_plan(repo):
    repo.commit({"web.yaml": deployment()})
    repo.write({"web.yaml": deployment("shop")})
    assert repo.plan().status == 1
    repo.write(
        {
            CONFIG: {
                "allow": [
                    {
                        "object": "Deployment web",
                        "reason": "renamed",
                        "expires": str(datetime.date.today() + datetime.timedelta(2)),
                    }
                ]
            }
        }
    )
    assert repo.plan().status == 0
