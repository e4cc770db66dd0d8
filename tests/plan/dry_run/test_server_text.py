import pytest

from fieldlock.plan.dry_run.server_findings import WITHHELD, path_of, shown

OBJECT = {"metadata": {"labels": {"0": "a"}}, "spec": {"ports": [{"port": 80}, {"port": 443}], "volumeMode": "Block"}}


@pytest.mark.parametrize(
    ("field", "path"),
    [
        ("spec.ports[1].port", ("spec", "ports", 1, "port")),
        ("metadata.labels[a.b/c]", ("metadata", "labels", "a.b/c")),
        ("metadata.labels[0]", ("metadata", "labels", "0")),
        ('.spec.ports[port=443,protocol="TCP"].name', ("spec", "ports", 1, "name")),
        (".spec.ports[port=8].name", ("spec", "ports")),
        ("volumeMode", ("spec", "volumeMode")),
        ("<nil>", ()),
        ("", ()),
    ],
)
def test_places(field, path):
    assert path_of(field, OBJECT) == path


@pytest.mark.parametrize(
    ("message", "plainly", "if_sensitive"),
    [
        ('Invalid value: {"a":"b: c"}: field is immutable', "field is immutable", "field is immutable"),
        ("Forbidden: spec is immutable\n@@ -1 +1 @@\n-a\n+b", "Forbidden: spec is immutable", WITHHELD),
        ('Unsupported value: "hunter2"', 'Unsupported value: "hunter2"', WITHHELD),
    ],
)
def test_what_is_shown(message, plainly, if_sensitive):
    assert (shown(message, sensitive=False), shown(message, sensitive=True)) == (plainly, if_sensitive)
