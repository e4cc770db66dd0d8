"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

import fieldlock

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
