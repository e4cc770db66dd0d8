apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-gcp-gke-control-plane
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: GCPManagedControlPlane, template: GCPManagedControlPlaneTemplate}
  upstream: {name: cluster-api-provider-gcp, version: 5e0bb3b}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the GKE cluster and everything that runs in it
  defaults:
    # A longer name is hashed, and one with no namespace is not known.
    - path: spec.clusterName
      kinds: &plane [GCPManagedControlPlane]
      over: empty
      when: has(object.metadata.namespace) && size(object.metadata.namespace + object.metadata.name) < 39
      expression: object.metadata.namespace + '-' + object.metadata.name.replace('.', '-')

  fields:
    - {path: spec.clusterName, kinds: *plane, compare: emptyIsAbsent, filled: {by: the webhook}}
    - {path: spec.project}
    - {path: spec.location}
    - {path: spec.enableAutopilot, compare: zeroIsAbsent}

  checks:
    - name: name-length
      path: spec.clusterName
      kinds: *plane
      operations: [create]
      each: size(self) <= 40
      message: can have at most 40 characters
    - name: autopilot-channel
      path: spec.enableAutopilot
      operations: [create]
      each: "!self || has(parent.releaseChannel)"
      message: needs a releaseChannel
    - &autopilot
      name: autopilot-services
      path: spec.loggingService
      each: "!parent.?enableAutopilot.orValue(false)"
      message: cannot be given in an Autopilot cluster
    - {<<: *autopilot, path: spec.monitoringService}
    - path: spec.loggingService
      operations: [update]
      each: self in ['none', 'logging.googleapis.com/kubernetes']
      message: must be none or logging.googleapis.com/kubernetes
    - path: spec.monitoringService
      operations: [update]
      each: self in ['none', 'monitoring.googleapis.com/kubernetes']
      message: must be none or monitoring.googleapis.com/kubernetes
    - name: one-version
      path: spec.controlPlaneVersion
      kinds: *plane
      each: "!has((oldObject == null ? object : oldObject).spec.version)"
      message: cannot be given for a control plane that has spec.version
      hint: Give only spec.version.
