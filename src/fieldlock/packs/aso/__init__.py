"""Azure Service Operator objects, alone or embedded in the AzureASOManaged kinds of Cluster API Provider Azure."""

from fieldlock.model.objects import GroupKind

OWNER_GROUP = "infrastructure.cluster.x-k8s.io"
INFRASTRUCTURE = GroupKind(OWNER_GROUP, "AzureASOManagedCluster")
CONTROL_PLANE = GroupKind(OWNER_GROUP, "AzureASOManagedControlPlane")
POOL = GroupKind(OWNER_GROUP, "AzureASOManagedMachinePool")
MANAGED_CLUSTER = GroupKind("containerservice.azure.com", "ManagedCluster")
AGENT_POOL = GroupKind("containerservice.azure.com", "ManagedClustersAgentPool")
RECONCILE_POLICY = "serviceoperator.azure.com/reconcile-policy"
