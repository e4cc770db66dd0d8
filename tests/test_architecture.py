"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import fieldlock
from fieldlock.gitops.generators import names, registry

PACKAGE = Path(fieldlock.__file__).parent
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in PACKAGE.rglob("*.py")}


@pytest.mark.parametrize(
    ("pattern", "file"),
    [
        (r"argocd\.argoproj\.io/(hook|sync-options)|(Force|Replace|Prune|ServerSideApply)=(true|false)", "argocd"),
        (r"resources-finalizer\.argocd|\"argocd-controller\"", "argocd"),
        (r"helm\.sh/(hook|resource-policy)|\"helm-controller\"", "helm"),
        (r"(toolkit\.fluxcd\.io|\{\w*GROUP\})/(force|prune|reconcile|ssa)|\"kustomize-controller\"", "flux"),
        (r"kubectl-client-side-apply", "kubectl"),
    ],
)
def test_one_file_names_a_tools_annotations_and_field_managers(pattern, file):
    assert [name for name, text in SOURCES.items() if re.search(pattern, text)] == [f"appliers/{file}.py"]


def test_one_file_gives_a_refusal_its_status_code():
    assert [name for name, text in SOURCES.items() if re.search(r"\bRefusal\(\d", text)] == ["engine/refusal.py"]


def test_no_two_classes_share_a_name():
    """The library's own classes are left out. Each is the public form of the inner class with its name."""
    files = defaultdict(list)
    for name, text in SOURCES.items():
        for node in ast.parse(text).body:
            if isinstance(node, ast.ClassDef) and not name.startswith("api/"):
                files[node.name].append(name)

    assert len(files) > 100
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


def test_the_generators_names_are_those_of_the_registry():
    assert (set(registry.BY_KIND), set(registry.BY_FILE_NAME)) == (names.GENERATOR_KINDS, names.GENERATOR_FILES)


def test_a_plan_of_plain_files_imports_no_generator():
    command = [sys.executable, "-X", "importtime", "-m", "fieldlock", "plan", "examples/plan/old", "examples/plan/new"]
    imported = subprocess.run(command, capture_output=True, text=True).stderr
    assert re.findall(r"fieldlock\.gitops\.generators\.(\S+)", imported) == ["names"]


def test_a_plan_without_an_owner_imports_nothing_that_derives_fields(tmp_path):
    (tmp_path / "map.yaml").write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    command = [sys.executable, "-X", "importtime", "-m", "fieldlock", "plan", "map.yaml", "map.yaml"]
    imported = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True).stderr
    assert "fieldlock.embedded" not in imported
