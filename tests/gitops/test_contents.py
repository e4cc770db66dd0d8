"""What the files of a build show about it before it is run."""

import pytest

from fieldlock.gitops.builds import BuildInputs
from fieldlock.gitops.contents import BuildContents
from fieldlock.inputs.tree import DiskTree


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("apiVersion: argoproj.io/v1alpha1", True),
        ("apiVersion: other.argoproj.io/v1alpha1", False),
        ('  description: such as "argoproj.io/v1alpha1"', False),
        ('  description: {{ $api := "argoproj.io/v1alpha1" }}', True),
    ],
)
def test_whether_a_template_may_yield_an_application(tmp_path, line, expected):
    (tmp_path / "a.yaml").write_text(f"{{{{ if .Values.on }}}}\n{line}\nkind: Application\n{{{{ end }}}}\n")
    inputs = BuildInputs(DiskTree(str(tmp_path), {}), "", frozenset(["a.yaml"]), ("a.yaml",), has_templates=True)
    assert BuildContents([inputs]).applies_folders == expected
