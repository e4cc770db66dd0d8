import pytest

from fieldlock.kube.field_errors import is_undeclared_field, is_unknown_field, is_wrong_type
from tests.kube.builtin.samples import plan

SCHEMA = {"type": "object", "properties": {"size": {"type": "integer"}}}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"plural": "widgets", "kind": "Widget"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": SCHEMA}}],
    },
}
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
WIDGET = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}}


@pytest.mark.parametrize(
    ("obj", "holding"),
    [
        ({**CONFIG_MAP, "dta": {}}, [is_unknown_field]),
        ({**CONFIG_MAP, "data": {"a": 1}}, [is_wrong_type]),
        ({**CONFIG_MAP, "metadata": {"name": "Not valid"}}, []),
        ({**WIDGET, "sise": 1}, [is_undeclared_field]),
        ({**WIDGET, "metadata": {"name": "a", "labels": {"a": 1}}}, [is_wrong_type]),
    ],
)
def test_each_sort_of_finding_is_told_from_the_others(obj, holding):
    [finding] = plan(None, obj, [CRD]).errors
    assert [test for test in (is_unknown_field, is_undeclared_field, is_wrong_type) if test(finding)] == holding
