"""Random repositories, each with one Flux Kustomization. About one in seven is meant not to build."""

import json
from random import Random

import yaml

from fieldlock.model.values import Json, JsonObject
from oracle.flux.expressions import VARIABLES, expression

_GROUP = "kustomize.toolkit.fluxcd.io"
IGNORE_RULES = [
    *("notes.yaml", "/deep/", "deep/er", "*.yml", "**/er/*.yaml", "map-?.yaml", "[a-m]*.yaml", "!map-*", "!deep/er/"),
    *("# a comment", "", "/*.yaml", "er/", "deep/**", "./deep", "de**", "web-*.yaml  "),
]


class GeneratedRepository:
    """`files` are the texts by path, and `kustomization` is the object that applies `apps/shop`."""

    def __init__(self, seed: int) -> None:
        self._chance = Random(seed)
        self._count = 0
        self.files: dict[str, str] = {}
        (self._scanned if self._sometimes(0.35) else self._listed)("apps/shop")
        self.kustomization = {
            "apiVersion": f"{_GROUP}/v1",
            "kind": "Kustomization",
            "metadata": {"name": "shop", "namespace": "flux-system"},
            "spec": self._spec(),
        }

    def _sometimes(self, share: float) -> bool:
        return self._chance.random() < share

    def _some(self, share: float, **fields: Json) -> JsonObject:
        return {key: value for key, value in fields.items() if self._sometimes(share)}

    def _pick(self, *choices: Json) -> Json:
        return self._chance.choice(choices)

    def _write(self, path: str, *documents: Json) -> None:
        spellings = (
            lambda: yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True),
            lambda: "".join(f"---\n{yaml.safe_dump(each, default_flow_style=True)}" for each in documents),
            lambda: "\n---\n".join(map(json.dumps, documents)),
        )
        self.files[path] = self._pick(spellings[0], *spellings)()

    def _text(self) -> str:
        parts = [expression(self._chance, is_wild=self._sometimes(0.03)) for _ in range(self._pick(1, 1, 2))]
        return self._pick(
            "plain", "1.10", "on", parts[0], f"at {' '.join(parts)}", f"one\n{parts[0]}\n", "wide " * 18 + parts[0]
        )

    def _object(self) -> JsonObject:
        self._count += 1
        metadata = self._some(0.3, namespace="own", labels={"tier": "front"}, annotations={"note": self._text()})
        if self._sometimes(0.1):
            metadata[self._pick("labels", "annotations")] = {f"{_GROUP}/substitute": self._pick("disabled", "Disabled")}
        container = {"name": "web", "image": self._pick("web", "web:1", "cache:7"), "args": [self._text()]}
        pod = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}}
        workload = {"replicas": self._pick(1, "${COUNT}"), "selector": {"matchLabels": {"app": "web"}}, "template": pod}
        stem, api_version, kind, body = self._pick(
            ("web", "apps/v1", "Deployment", {"spec": workload}),
            ("map", "v1", "ConfigMap", {"data": {"a": self._text(), self._pick("b", "${UPPER}"): self._text()}}),
            ("role", "rbac.authorization.k8s.io/v1", "ClusterRole", {"rules": []}),
            ("shelf", "depot.example.com/v1", "Shelf", {"spec": {"open": "${FLAG}", "size": 1.5, "aisle": None}}),
        )
        name = f"{stem}-{self._count}{self._pick('', '', '', '-${COUNT}')}"
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}, **body}

    def _manifests(self, folder: str) -> str:
        """Writes one file, and gives its name."""
        objects = [self._object() for _ in range(self._pick(1, 1, 2))]
        name = f"{objects[0]['metadata']['name'].partition('-')[0]}-{self._count}{self._pick('.yaml', '.yaml', '.yml')}"
        is_list = self._sometimes(0.1)
        self._write(
            f"{folder}/{name}", *([{"apiVersion": "v1", "kind": "List", "items": objects}] if is_list else objects)
        )
        return name

    def _base(self, folder: str) -> None:
        own = self._some(0.3, namePrefix="base-", namespace="base", images=[{"name": "cache", "newTag": "8"}])
        fault = self._some(0.02, description="only the top file may have this")
        name = self._pick("kustomization.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization")
        self._write(f"{folder}/{name}", {"resources": [self._manifests(folder)], **own, **fault})

    def _scanned(self, folder: str) -> None:
        self.files[f"{folder}/README.md"] = "The shop.\n"
        for below in ("", "", "/deep", "/deep/er", "/.hidden"):
            if self._sometimes(0.6):
                self._manifests(folder + below)
        if has_base := self._sometimes(0.3):
            self._base(f"{folder}/built")
            self._manifests(f"{folder}/built")
        self.files |= self._some(0.15, **{f"{folder}/empty.yaml": "# Nothing yet.\n", f"{folder}/a.json": "{}"})
        self.files |= self._some(0.05, **{f"{folder}/notes.yaml": "owner: shop\n"})
        # Unlike source-controller, `flux build` reads ignore files only from the path down, and not for a base.
        for below in ("/deep",) if has_base else ("", "/deep"):
            if self._sometimes(0.5):
                self.files[f"{folder}{below}/.sourceignore"] = "\n".join(self._chance.sample(IGNORE_RULES, 3))

    def _listed(self, folder: str) -> None:
        resources = [self._manifests(folder) for _ in range(self._pick(0, 1, 1, 2))]
        if self._sometimes(0.4):
            self._base("bases/till")
            resources.append("../../bases/till")
        if self._sometimes(0.2):
            resources.append(f"../common/{self._manifests('apps/common')}")
        self.files["apps/common/settings.env"] = "REGION=${UPPER}\nSIZE=2\n"
        generator = {"name": "settings", "literals": ["site=${SITE}"], "envs": ["../common/settings.env"]}
        top = self._some(
            0.2,
            apiVersion="kustomize.config.k8s.io/v1beta1",
            namespace="top",
            nameSuffix=self._pick("-top", 2),
            commonAnnotations={"since": self._pick("then", 2024, 1.10, True)},
            labels=[{"pairs": {"team": "shop"}, "includeSelectors": self._sometimes(0.5), **self._stray_key()}],
            images=[{"name": "web", **self._some(0.6, newName="mirror/web", newTag=self._pick("2", 2, 2.5))}],
            configMapGenerator=[{**generator, **self._stray_key()}],
            generatorOptions={"disableNameSuffixHash": True, **self._stray_key()},
            patches=[{**self._patch(), **self._stray_key()}],
        )
        top |= self._stray_key() | self._some(0.05, buildMetadata=["originAnnotations"], NamePrefix="cased-")
        top |= {self._pick(*["resources"] * 8, "Resources", "bases"): resources + self._pick(*[[]] * 40, ["typo.yaml"])}
        self._write(f"{folder}/kustomization.yaml", top)
        self.files |= self._some(0.02, **{f"{folder}/kustomization.yaml": "", f"{folder}/kustomization.yml": "{}"})

    def _stray_key(self) -> JsonObject:
        return self._some(0.25, description="stray")

    def _patch(self) -> JsonObject:
        merged = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "any"}, "spec": {"paused": True}}
        added = [{"op": "add", "path": "/spec/minReadySeconds", "value": self._pick(5, "${COUNT}")}]
        target = {"kind": "Deployment", **self._some(0.2, name="web-1.*", labelSelector="tier=front")}
        return {"patch": yaml.safe_dump(self._pick(merged, added)), "target": target}

    def _spec(self) -> JsonObject:
        component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
        self._write("parts/extra/kustomization.yaml", {**component, "resources": [self._manifests("parts/extra")]})
        image = self._some(0.5, newName="other/web", newTag="3") or {"digest": f"sha256:{'0' * 64}"}
        missing = self._pick(*[[]] * 8, ["../../parts/absent"], ["../../parts/absent"], ["/parts/extra"])
        spec = self._some(
            0.3,
            targetNamespace="shop",
            namePrefix="a-",
            nameSuffix="-z",
            images=[{"name": "web", **image}],
            patches=[self._patch()],
            components=["../../parts/extra", *missing],
            commonMetadata=self._some(0.7, labels={"tier": "back"}, annotations={"note": "${SITE}"}),
        )
        variables = {**self._some(0.9, **VARIABLES), **self._some(0.02, **{"site-name": "north", "LINES": "a\nb"})}
        return {
            "interval": "10m",
            "path": self._pick("./apps/shop", "apps/shop/", "/apps/shop"),
            "prune": True,
            "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            **spec,
            **self._some(0.7, ignoreMissingComponents=True, postBuild={"substitute": self._pick({}, *[variables] * 9)}),
        }
