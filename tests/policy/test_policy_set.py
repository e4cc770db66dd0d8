import pytest

from tests.policy.support import policies


@pytest.mark.parametrize(
    ("body", "is_read"),
    [
        ("fields: [{path: metadata.labels, hint: not managedFields}]", False),
        ("fields: [{path: metadata.managedFields}]", True),
        ("checks: [{path: spec, expression: size(oldObject.metadata.managedFields) < 9}]", True),
        ("checks: [{path: spec, expression: size(object.metadata) < 9}]", True),
    ],
)
def test_it_knows_whether_any_policy_or_pack_reads_a_field(body, is_read):
    assert policies(body).may_read(("metadata", "managedFields")) is is_read
