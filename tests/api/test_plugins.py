"""A pack that another installed package adds."""

import os
import subprocess
import sys

import pytest

PACK = """
import fieldlock

def pack():
    spec = {"match": {"group": "acme.example.com", "kind": "Anvil"}, "fields": [{"path": "spec.weight"}]}
    return fieldlock.build_policy("anvil", spec)
"""
OVERRIDE = """
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: ours}
spec: {overrides: [{pack: acme, enabled: false}]}
"""


@pytest.fixture
def plan(tmp_path):
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[fieldlock.packs]\nacme = acme:pack\n")
    (tmp_path / "acme.py").write_text(PACK)
    for weight in (1, 2):
        anvil = f"apiVersion: acme.example.com/v1\nkind: Anvil\nmetadata: {{name: a}}\nspec: {{weight: {weight}}}\n"
        (tmp_path / f"{weight}.yaml").write_text(anvil)

    def plan(*flags):
        command = [sys.executable, "-m", "fieldlock", "plan", "1.yaml", "2.yaml", *flags]
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return plan


def test_it_is_on_by_default(plan):
    done = plan()
    assert (done.returncode, "rule anvil/spec.weight" in done.stdout) == (1, True)


def test_it_can_be_overridden_by_its_entry_point_name(plan, tmp_path):
    (tmp_path / "override.yaml").write_text(OVERRIDE)
    assert plan("--policy", "override.yaml").returncode == 0


def test_its_own_overrides_hold(plan, tmp_path):
    lenient = '{"overrides": [{"policy": "anvil", "severity": "warning"}]}'
    (tmp_path / "acme.py").write_text(f"{PACK.rstrip()} + fieldlock.build_policy('lenient', {lenient})")
    done = plan()
    assert (done.returncode, "rule anvil/spec.weight" in done.stdout) == (0, True)


def test_one_that_cannot_be_loaded_stops_the_run(plan, tmp_path):
    (tmp_path / "acme.py").write_text("import missing_dependency")
    done = plan()
    assert done.returncode == 2
    assert "the pack 'acme' (acme:pack) cannot be loaded: No module named 'missing_dependency'" in done.stderr
