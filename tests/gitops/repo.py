"""A git repository to plan in, and short ways to write what goes in it."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

from fieldlock.cli.plan import command
from fieldlock.documents.write import to_yaml
from fieldlock.gitops.trees import read_branch
from fieldlock.inputs.options import SourceOptions
from fieldlock.model.objects import id_of

URL = "https://git.example.com/acme/fleet"


class Repo:
    def __init__(self, root):
        self.root = root
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("remote", "add", "origin", f"{URL}.git")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True).stdout

    def write(self, files):
        write_files(self.root, files)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        self.write({name: text.replace(old, new)})

    def plan(self, *arguments):
        return plan("--git", "main", *arguments)

    def inputs(self, **options):
        return read_branch("main", (), SourceOptions(kubernetes_version="1.34", **options))

    def objects(self):
        """The new side of every affected target, by `Kind namespace/name`."""
        inputs = self.inputs()
        assert inputs.gaps == []
        return {str(id_of(each.value)): each for target in inputs.targets for each in target.new}


def write_files(root, files):
    """A file is text, one object, a list of objects, or None to remove it."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            objects = [content] if isinstance(content, dict) else content
            path.write_text(content if isinstance(content, str) else "---\n".join(map(to_yaml, objects)))


def helm(*arguments, input=""):
    done = subprocess.run(["helm", *arguments], input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


class Planned:
    def __init__(self, result):
        self.status, self.output = result.exit_code, result.output
        self.report = json.loads(result.stdout)
        self.changes = [change for change in self.report["changes"] if change["action"] != "unchanged"]
        self.actions = {f"{change['kind']} {change['name']}": change["action"] for change in self.changes}
        self.gaps = {gap["subject"]: gap["reason"] for gap in self.report["gaps"]}
        self.targets = {change["target"] for change in self.changes}

    def line_of(self, kind):
        """The file and the text of the line that the first finding on an object of this kind points at."""
        finding = next(change for change in self.changes if change["kind"] == kind)["findings"][0]
        return finding["file"], Path(finding["file"]).read_text().split("\n")[finding["line"] - 1].strip()


def plan(*arguments):
    return Planned(CliRunner().invoke(command, [*map(str, arguments), "--output=json"], catch_exceptions=False))


def resource(api_version, kind, name, namespace=None, **body):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def deployment(app="web", name="web", **spec):
    pod = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}}
    return resource(
        "apps/v1", "Deployment", name, spec={"selector": {"matchLabels": {"app": app}}, "template": pod, **spec}
    )


def claim(size="10Gi", name="data"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return resource("v1", "PersistentVolumeClaim", name, spec=spec)


def job(script):
    pod = {"restartPolicy": "Never", "containers": [{"name": "run", "image": "run:1", "args": [script]}]}
    return resource("batch/v1", "Job", "run", spec={"template": {"spec": pod}})


def config_map(name, namespace=None, **data):
    return resource("v1", "ConfigMap", name, namespace, data=data)


def flux_kustomization(name, path, **spec):
    source = {"kind": "GitRepository", "name": "flux-system"}
    spec = {"path": path, "prune": True, "sourceRef": source, "interval": "10m", **spec}
    return resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def flux_source(kind, name, namespace="flux-system", **spec):
    return resource("source.toolkit.fluxcd.io/v1", kind, name, namespace, spec={"interval": "10m", **spec})


def release(version="1.0.0", source="HelmRepository", name="web", chart_spec=None, **spec):
    reference = {
        "kind": source,
        "name": "flux-system" if source == "GitRepository" else "charts",
        "namespace": "flux-system",
    }
    template = {"spec": {"chart": name, "version": version, "sourceRef": reference, **(chart_spec or {})}}
    own = {} if "chartRef" in spec else {"chart": template}
    return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "shop", spec={"interval": "10m", **own, **spec})


def application(name="web", cluster="in-cluster", sources=None, spec=None, **source):
    origin = {"sources": sources} if sources else {"source": {"repoURL": URL, "targetRevision": "HEAD", **source}}
    spec = {"project": "default", "destination": {"name": cluster, "namespace": "shop"}, **origin, **(spec or {})}
    return resource("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def chart(folder="", version="1.0.0", app="{{ .Values.app }}", values="app: web\n", templates=(), **metadata):
    """The files of a chart with one Deployment, named for the release."""
    files = {
        "Chart.yaml": to_yaml({"apiVersion": "v2", "name": "web", "version": version, **metadata}),
        "values.yaml": values,
        "templates/deployment.yaml": to_yaml(deployment(app, name="{{ .Release.Name }}")),
        **{f"templates/extra-{index}.yaml": to_yaml(extra) for index, extra in enumerate(templates)},
    }
    return {f"{folder}/{name}".lstrip("/"): text for name, text in files.items()}
