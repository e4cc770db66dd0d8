"""The pack's policies."""

from msgspec.structs import replace

from fieldlock.packs.aso.checks import NO_DOWNGRADE
from fieldlock.packs.aso.control_plane import CONTROL_PLANE_MUTATORS
from fieldlock.packs.aso.lifecycle import OWNER_LIFECYCLE, RESOURCE_LIFECYCLE
from fieldlock.packs.aso.machine_pool import POOL_MUTATORS
from fieldlock.packs.aso.related import check_family
from fieldlock.packs.cluster_api import CLUSTER
from fieldlock.packs.read import read_policy
from fieldlock.policy.derive_entries import PythonMutator
from fieldlock.policy.policy import Policy
from fieldlock.policy.python_rules import PythonCheck

_LIKELY = "Azure is not likely to let this change after creation"
_FAMILY = PythonMutator(name="cluster", function=check_family, reads=(CLUSTER,))


def load() -> list[Policy]:
    return [
        _owner("infrastructure.yaml"),
        _owner("control-plane.yaml", *CONTROL_PLANE_MUTATORS),
        _owner("machine-pool.yaml", *POOL_MUTATORS),
        _resource("resource-group.yaml"),
        _resource("managed-cluster.yaml", NO_DOWNGRADE),
        _resource("agent-pool.yaml"),
    ]


def _owner(file: str, *mutators: PythonMutator) -> Policy:
    return replace(read_policy("aso", __file__, file), mutators=(_FAMILY, *mutators), lifecycle=OWNER_LIFECYCLE)


def _resource(file: str, *checks: PythonCheck) -> Policy:
    policy = read_policy("aso", __file__, file)
    # Not a YAML merge key, which would have the slower of the two readers loaded.
    fields = tuple(
        replace(field, message=field.message or _LIKELY) if field.severity == "warning" else field
        for field in policy.spec.fields
    )
    spec = replace(policy.spec, fields=fields)
    return replace(policy, spec=spec, python_checks=checks, lifecycle=RESOURCE_LIFECYCLE)
