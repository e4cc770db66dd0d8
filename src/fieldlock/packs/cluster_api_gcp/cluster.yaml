apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-cluster
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPCluster, template: GCPClusterTemplate}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the API server's load balancer and, if CAPG created it, the cluster's network
  deletionLosesWhen: "!('cluster.x-k8s.io/managed-by' in object.metadata.?annotations.orValue({}))"
  defaults:
    - {path: spec.loadBalancer.internalLoadBalancer.internalAccess, createParents: false, value: Regional}

  fields:
    - &locked {path: spec.project, kinds: &cluster [GCPCluster]}
    - {<<: *locked, path: spec.region}
    - {<<: *locked, path: spec.credentialsRef}
    - {<<: *locked, path: spec.loadBalancer, compare: emptyIsAbsent}
    - path: spec
      kinds: [GCPClusterTemplate]
      compare: emptyIsAbsent
      enforcedBy: webhookImmutable
      hint: Create a template under a new name, and refer to that one.

  # The webhook makes these on an update, and not on a create.
  checks:
    - &ports
      name: firewall-ports
      path: spec.network.firewall.firewallRules[*].allowed[*].ports
      kinds: *cluster
      operations: [update]
      each: size(self) == 0 || parent.?IPProtocol.orValue('') in ['TCP', 'UDP']
      message: can be given only for TCP and UDP
    - {<<: *ports, path: "spec.network.firewall.firewallRules[*].denied[*].ports"}
