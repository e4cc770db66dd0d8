"""Small objects, and a review of them."""

from datetime import date

from msgspec.structs import replace

from fieldlock.appliers.applier import ApplierFlags
from fieldlock.model.errors import Location
from fieldlock.model.objects import FixedOrigin, Manifest
from fieldlock.model.targets import Inputs, Target
from fieldlock.plan.options import GateOptions, PlanOptions
from fieldlock.plan.run import run
from fieldlock.policy.load import decode_policy
from fieldlock.policy.policy_set import PolicySet

TODAY = date(2026, 3, 10)
ORIGIN = FixedOrigin(Location("app.yaml", 1))
FLUX_FORCE = {"kustomize.toolkit.fluxcd.io/force": "enabled"}


def thing(api_version, kind, name="web", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, **body}


def marked(obj, annotations=None, **metadata):
    metadata = obj["metadata"] | metadata | ({"annotations": annotations} if annotations else {})
    return obj | {"metadata": metadata}


def pod_template(labels=None, image="app:1", **spec):
    return {"metadata": {"labels": labels or {}}, "spec": {"containers": [{"name": "app", "image": image}], **spec}}


def deployment(app="web", image="app:1", pod=None, **spec):
    template = pod_template({"app": app}, image, **(pod or {}))
    return thing("apps/v1", "Deployment", spec={"selector": {"matchLabels": {"app": app}}, "template": template} | spec)


def job(image="app:1"):
    return thing("batch/v1", "Job", "migrate", spec={"template": pod_template(image=image, restartPolicy="Never")})


def claim(storage_class="fast", size="1Gi"):
    resources = {"requests": {"storage": size}}
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "resources": resources}
    return thing("v1", "PersistentVolumeClaim", "data", spec=spec)


def config_map(immutable=False, **data):
    return thing("v1", "ConfigMap", data=data) | ({"immutable": True} if immutable else {})


def role_binding(role):
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role}
    return thing("rbac.authorization.k8s.io/v1", "RoleBinding", roleRef=reference)


def policies(group="example.com", kind="Database", **spec):
    spec = {"match": {"group": group, "kind": kind}, "fields": [{"path": "spec.region"}]} | spec
    policy = {"apiVersion": "fieldlock.dev/v1alpha1", "kind": "Policy", "metadata": {"name": "database"}, "spec": spec}
    return PolicySet([decode_policy(policy, ORIGIN)])


def database(**spec):
    return thing("example.com/v1", "Database", spec={"region": "north"} | spec)


def pool_owner(**sizes):
    """It embeds one agent pool for each name."""
    pools = [
        thing("containerservice.azure.com/v1api20240901", "ManagedClustersAgentPool", name, spec={"vmSize": size})
        for name, size in sizes.items()
    ]
    return thing("infrastructure.cluster.x-k8s.io/v1beta1", "AzureASOManagedMachinePool", spec={"resources": pools})


def target(old, new, sync=None, **details):
    """Each side is an object, a list of them, or None."""
    old, new = ([] if side is None else side if isinstance(side, list) else [side] for side in (old, new))
    old, new = ([Manifest(obj, ORIGIN, sync=sync) for obj in side] for side in (old, new))
    return Target(old=old, new=new, **details)


def reviewed(*targets, applier=None, force=False, server_side=None, planner=None, diff=False, gaps=(), **gate):
    flags = ApplierFlags(applier=applier, force=force, server_side=server_side)
    options = replace(planner or PlanOptions(), flags=flags, diff=diff, gate=GateOptions(today=TODAY, **gate))
    return run(Inputs(list(targets), list(gaps)), options)


def item(old, new, applier=None, sync=None, **more):
    """The review of the first object."""
    return reviewed(target(old, new, sync), applier=applier, **more).changes[0]
