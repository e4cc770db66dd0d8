"""Planning only the selected builds gives the plan of all of them, however the files are spelt."""

import json
import random

import pytest
import yaml

from fieldlock.documents.write import to_yaml
from fieldlock.gitops.select import Selection
from tests.gitops.repo import URL, application, chart, config_map, deployment, flux_kustomization, flux_source, resource

THIS_REPOSITORY = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}


def as_block_yaml(objects):
    return "---\n".join(map(to_yaml, objects))


def as_flow_yaml(objects):
    return "---\n".join(yaml.safe_dump(each, default_flow_style=True, width=10_000) for each in objects)


def as_json(objects):
    value = objects[0] if len(objects) == 1 else {"apiVersion": "v1", "kind": "List", "items": objects}
    return json.dumps(value, separators=(",", ":"))


class Fleet:
    """A random repository. Each method of WAYS delivers one Deployment, whose selector comes from `label`."""

    def __init__(self, seed, changed):
        self.random = random.Random(seed)
        self.documents, self.texts = {}, {}
        ways = [WAYS[seed % len(WAYS)], self.random.choice(WAYS)]
        for name, way, label in zip(("till", "cart"), ways, (changed, "old"), strict=True):
            way(self, name, label)

    def files(self, spell):
        return {**self.texts, **{path: spell(objects) for path, objects in self.documents.items()}}

    def deliver(self, obj, depth=None):
        """Puts an object in the cluster's folder, or behind a chain of Kustomizations and Applications."""
        depth = self.random.choice([0, 1, 1, 2]) if depth is None else depth
        if depth == 0:
            self.documents.setdefault("clusters/prod/all.yaml", []).append(obj)
            return
        folder = f"layer-{len(self.documents)}"
        self.documents[f"{folder}/object.yaml"] = [obj]
        if self.random.random() < 0.5:
            self.documents[f"{folder}/kustomization.yaml"] = [{"resources": ["object.yaml"]}]
        by_flux = self.random.random() < 0.5
        self.deliver(flux_kustomization(folder, folder) if by_flux else application(folder, path=folder), depth - 1)

    def chart(self, name, label="default"):
        self.texts |= chart(f"charts/{name}", values=f"app: {label}\n")
        return {"chart": f"./charts/{name}", "sourceRef": THIS_REPOSITORY, "reconcileStrategy": "Revision"}

    def release(self, name, **spec):
        self.deliver(resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shop", spec=spec), depth=1)

    def base_of_overlay(self, name, label):
        self.documents[f"bases/{name}/web.yaml"] = [deployment(label, name)]
        self.documents[f"bases/{name}/kustomization.yaml"] = [{"resources": ["web.yaml"]}]
        self.documents[f"overlays/{name}/kustomization.yaml"] = [{"resources": [f"../../bases/{name}"]}]
        self.deliver(application(name, path=f"overlays/{name}", kustomize={"namespace": "shop"}))

    def variable(self, name, label):
        self.documents[f"apps/{name}/web.yaml"] = [deployment("${APP}", name)]
        self.deliver(config_map(f"{name}-vars", "flux-system", APP=label))
        post_build = {"substituteFrom": [{"kind": "ConfigMap", "name": f"{name}-vars"}]}
        self.deliver(flux_kustomization(name, f"apps/{name}", postBuild=post_build))

    def values_file_of_application(self, name, label):
        self.chart(name)
        self.documents[f"envs/{name}.yaml"] = [{"app": label}]
        self.deliver(application(name, path=f"charts/{name}", helm={"valueFiles": [f"/envs/{name}.yaml"]}))

    def chart_of_release(self, name, label):
        self.release(name, chart={"spec": self.chart(name, label)})

    def values_of_release(self, name, label):
        self.deliver(config_map(f"{name}-values", "shop", **{"values.yaml": f"app: {label}"}))
        values = [{"kind": "ConfigMap", "name": f"{name}-values"}]
        self.release(name, chart={"spec": self.chart(name)}, valuesFrom=values)

    def chart_behind_helm_chart(self, name, label):
        self.deliver(flux_source("HelmChart", f"of-{name}", "shop", **self.chart(name[::-1], label)))
        self.release(name, chartRef={"kind": "HelmChart", "name": f"of-{name}"})

    def source_installed_by_hand(self, name, label):
        spec = {**self.chart(name[::-1]), "valuesFiles": [f"envs/{label}.yaml"]}
        self.documents |= {f"envs/{each}.yaml": [{"app": each}] for each in ("old", "new")}
        self.documents[f"by-hand/{name}.yaml"] = [flux_source("HelmChart", f"of-{name}", "shop", **spec)]
        self.release(name, chartRef={"kind": "HelmChart", "name": f"of-{name}"})

    def application_from_release(self, name, label):
        self.documents[f"apps/{name}/web.yaml"] = [deployment(label, name)]
        inner = application(name, path="{{ .Values.path }}")
        self.texts |= chart(f"charts/of-{name}", values=f"app: outer\npath: apps/{name}\n", templates=[inner])
        self.release(f"outer-{name}", chart={"spec": {"chart": f"./charts/of-{name}", "sourceRef": THIS_REPOSITORY}})

    def release_from_application(self, name, label):
        inner = resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "shop", spec={})
        inner["spec"]["chart"] = {"spec": {**self.chart(name, label), "chart": "{{ .Values.chart }}"}}
        self.texts |= chart(f"charts/of-{name[::-1]}", values="app: outer\n", templates=[inner])
        helm = {"valuesObject": {"chart": f"./charts/{name}"}}
        self.deliver(application(f"outer-{name}", path=f"charts/of-{name[::-1]}", helm=helm))

    def application_set(self, name, generator, **source):
        template = {"metadata": {"name": name}, "spec": application(**source)["spec"]}
        spec = {"generators": [generator], "template": template}
        self.deliver(resource("argoproj.io/v1alpha1", "ApplicationSet", name, "argocd", spec=spec))

    def folder_of_application_set(self, name, label):
        """A new folder takes the place of the one that the list names."""
        self.documents |= {f"apps/{name}/{each}/web.yaml": [deployment(each, name)] for each in ("old", label)}
        listed = {"elements": [{"path[1]": name, "path": f"apps/{name}/old"}]}
        git = {"repoURL": URL, "directories": [{"path": f"apps/{name}/n*"}]}
        merge = {"mergeKeys": ["path[1]"], "generators": [{"list": listed}, {"git": git}]}
        self.application_set(name, {"merge": merge}, path="{{path}}")

    def file_of_application_set(self, name, label):
        self.chart(name)
        self.documents[f"fleet/{name}/config.yaml"] = [{"label": label}]
        git = {"repoURL": URL, "files": [{"path": f"fleet/{name}/*.yaml"}]}
        helm = {"parameters": [{"name": "app", "value": "{{label}}"}]}
        self.application_set(name, {"git": git}, path=f"charts/{name}", helm=helm)

    def cluster_of_application_set(self, name, label):
        self.chart(name)
        secret = resource(
            "v1", "Secret", name, "argocd", stringData={"name": name, "server": "https://kubernetes.default.svc"}
        )
        secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster", name: label}
        self.deliver(secret, depth=1)
        helm = {"parameters": [{"name": "app", "value": f"{{{{metadata.labels.{name}}}}}"}]}
        generator = {"clusters": {"selector": {"matchExpressions": [{"key": name, "operator": "Exists"}]}}}
        self.application_set(name, generator, path=f"charts/{name}", helm=helm)

    def provider_of_resource_set(self, name, label):
        api, web = "fluxcd.controlplane.io/v1", deployment("<< inputs.app >>", name)
        provided = {"type": "Static", "defaultValues": {"app": label}}
        self.deliver(resource(api, "ResourceSetInputProvider", name, "flux-system", spec=provided))
        spec = {"inputsFrom": [{"kind": "ResourceSetInputProvider", "name": name}], "resources": [web]}
        self.deliver(resource(api, "ResourceSet", name, "flux-system", spec=spec))

    def application_beside_missing_part(self, name, label):
        self.documents[f"apps/{name}/web.yaml"] = [deployment(label, name)]
        self.documents[f"of-{name}/app.yaml"] = [application(name, path=f"apps/{name}")]
        self.documents[f"of-{name}/kustomization.yaml"] = [{"resources": ["app.yaml", "https://git.invalid/base"]}]
        self.deliver(application(f"outer-{name}", path=f"of-{name}"))

    def application_from_jsonnet(self, name, label):
        self.texts[f"lib/{name}.libsonnet"] = json.dumps(deployment(label, name))
        self.texts[f"apps/{name}/main.jsonnet"] = f"import '../../lib/{name}.libsonnet'"
        self.texts[f"of-{name}/main.jsonnet"] = json.dumps(application(name, path=f"apps/{name}"))
        self.deliver(application(f"outer-{name}", path=f"of-{name}"))


WAYS = [
    Fleet.application_beside_missing_part,
    Fleet.application_from_jsonnet,
    Fleet.base_of_overlay,
    Fleet.variable,
    Fleet.values_file_of_application,
    Fleet.chart_of_release,
    Fleet.values_of_release,
    Fleet.chart_behind_helm_chart,
    Fleet.source_installed_by_hand,
    Fleet.application_from_release,
    Fleet.release_from_application,
    Fleet.folder_of_application_set,
    Fleet.file_of_application_set,
    Fleet.cluster_of_application_set,
    Fleet.provider_of_resource_set,
]
SPELLINGS = [as_block_yaml, as_flow_yaml, as_json]


def check(repo, monkeypatch, seed, spell):
    cluster = {"clusters/prod/sync.yaml": spell([flux_kustomization("flux-system", "clusters/prod")])}
    repo.commit(cluster | Fleet(seed, "old").files(spell))
    repo.write(Fleet(seed, "new").files(spell))
    monkeypatch.delenv("FIELDLOCK_NO_BUILD_CACHE")
    selected = repo.plan("--offline", "--diff")
    assert repo.plan("--offline", "--diff").report == selected.report, "the build cache changes the plan"
    monkeypatch.setenv("FIELDLOCK_NO_BUILD_CACHE", "1")
    monkeypatch.setattr(Selection, "has_changed", lambda selection, name: True)
    everything = repo.plan("--offline", "--diff")
    assert (selected.changes, selected.gaps) == (everything.changes, everything.gaps)
    # Or both could miss the change, by not finding the generators at all.
    replaced = [(each["target"], each["name"]) for each in selected.changes if each["action"] == "replace"]
    assert (replaced, selected.gaps) == ([("clusters/prod", "till")], {})


@pytest.mark.parametrize("seed", range(len(WAYS) * len(SPELLINGS)))
def test_the_selected_builds_give_the_plan_of_all(repo, monkeypatch, seed):
    check(repo, monkeypatch, seed, SPELLINGS[seed // len(WAYS)])
