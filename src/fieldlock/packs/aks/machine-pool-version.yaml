apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aks-machine-pool-version
spec:
  description: The versions that AKS refuses for a node pool, of either API. The MachinePool holds the version.
  match: {group: cluster.x-k8s.io, kind: MachinePool}
  enforcedBy: cloud
  defaultsComplete: true
