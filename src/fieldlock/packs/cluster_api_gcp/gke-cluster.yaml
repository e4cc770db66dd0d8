apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-gke-cluster
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPManagedCluster, template: GCPManagedClusterTemplate}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the GKE cluster's network, if CAPG created it
  fields:
    - {path: spec.project, kinds: &cluster [GCPManagedCluster]}
    - {path: spec.region, kinds: *cluster}
    - {path: spec.credentialsRef, kinds: *cluster}
    - path: spec
      kinds: [GCPManagedClusterTemplate]
      compare: emptyIsAbsent
      enforcedBy: webhookImmutable
      hint: Create a template under a new name, and refer to that one.
  checks:
    - name: subnet-in-region
      path: spec.network.autoCreateSubnetworks
      kinds: *cluster
      operations: [create]
      each: self || parent.?subnets.orValue([]).exists(subnet, subnet.?region == object.spec.?region)
      message: can be false only if a subnet is in the cluster's region
