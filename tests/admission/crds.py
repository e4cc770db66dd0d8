"""Small stand-ins for the providers' CRDs: their defaults and enums on the fields under test, and anything else."""


def crd(group, kind, properties, version="v1beta1"):
    plural = f"{kind.lower()}s"
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"type": "object", "properties": {"spec": {**anything, "properties": properties}, "status": anything}}
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": kind},
            "versions": [{**served, "schema": {"openAPIV3Schema": schema}}],
        },
    }


def with_v2(definition):
    """With a second version of the same schema."""
    (first,) = definition["spec"]["versions"]
    return {
        **definition,
        "spec": {**definition["spec"], "versions": [first, {**first, "name": "v2", "storage": False}]},
    }


def one_of(*values, **more):
    return {"type": "string", "enum": list(values), **more}


CONTROL_PLANE_CRD = crd(
    "infrastructure.cluster.x-k8s.io",
    "AzureManagedControlPlane",
    {
        "networkPlugin": one_of("azure", "kubenet", "none", default="azure"),
        "networkPolicy": one_of("azure", "calico", "cilium"),
        "loadBalancerSKU": one_of("Basic", "Standard", default="Standard"),
    },
)
POOL_CRD = crd(
    "infrastructure.cluster.x-k8s.io",
    "AzureManagedMachinePool",
    {"osDiskType": one_of("Ephemeral", "Managed", default="Managed"), "mode": one_of("System", "User")},
)
BINDING_CRD = crd("elbv2.k8s.aws", "TargetGroupBinding", {"targetType": one_of("instance", "ip")})
CLUSTER_CRD = crd("cluster.x-k8s.io", "Cluster", {})
PROVIDER_CRDS = (CONTROL_PLANE_CRD, POOL_CRD, BINDING_CRD, CLUSTER_CRD)
