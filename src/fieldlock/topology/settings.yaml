# What a topology, or else its class, passes on to the generated objects. Each path is given for [v1beta2, v1beta1].
#
#   written       below the control plane or the worker, in a Cluster or a class
#   workers       in a MachineDeployment or a MachinePool
#   controlPlane  in the control plane
#   seconds       v1beta2 has a number of seconds where v1beta1 has a duration
#   rolls         a new value replaces the machines
- written: [replicas, replicas]
  workers: &replicas [spec.replicas, spec.replicas]
  controlPlane: *replicas
- written: [failureDomain, failureDomain]
  workers: [spec.template.spec.failureDomain, spec.template.spec.failureDomain]
  rolls: true
- written: [failureDomains, failureDomains]
  workers: [spec.failureDomains, spec.failureDomains]
- written: [minReadySeconds, minReadySeconds]
  workers: [spec.template.spec.minReadySeconds, spec.minReadySeconds]
- written: [rollout.after, rollout.after]
  workers: &after [spec.rollout.after, spec.rolloutAfter]
  controlPlane: *after
  rolls: true
- written: [rollout.strategy.type, strategy.type]
  workers: [spec.rollout.strategy.type, spec.strategy.type]
- written: [rollout.strategy.rollingUpdate.maxSurge, strategy.rollingUpdate.maxSurge]
  workers: [spec.rollout.strategy.rollingUpdate.maxSurge, spec.strategy.rollingUpdate.maxSurge]
- written: [rollout.strategy.rollingUpdate.maxUnavailable, strategy.rollingUpdate.maxUnavailable]
  workers: [spec.rollout.strategy.rollingUpdate.maxUnavailable, spec.strategy.rollingUpdate.maxUnavailable]
- written: [deletion.order, strategy.rollingUpdate.deletePolicy]
  workers: [spec.deletion.order, spec.strategy.rollingUpdate.deletePolicy]
- written: [healthCheck.remediation.maxInFlight, strategy.remediation.maxInFlight]
  workers: [spec.remediation.maxInFlight, spec.strategy.remediation.maxInFlight]
- written: [readinessGates, readinessGates]
  workers: [spec.template.spec.readinessGates, spec.template.spec.readinessGates]
  controlPlane: [spec.machineTemplate.spec.readinessGates, spec.machineTemplate.readinessGates]
- written: [taints, taints]
  workers: [spec.template.spec.taints, spec.template.spec.taints]
  controlPlane: [spec.machineTemplate.spec.taints, spec.machineTemplate.taints]
- written: [deletion.nodeDrainTimeoutSeconds, nodeDrainTimeout]
  workers: [spec.template.spec.deletion.nodeDrainTimeoutSeconds, spec.template.spec.nodeDrainTimeout]
  controlPlane: [spec.machineTemplate.spec.deletion.nodeDrainTimeoutSeconds, spec.machineTemplate.nodeDrainTimeout]
  seconds: true
- written: [deletion.nodeVolumeDetachTimeoutSeconds, nodeVolumeDetachTimeout]
  workers: [spec.template.spec.deletion.nodeVolumeDetachTimeoutSeconds, spec.template.spec.nodeVolumeDetachTimeout]
  controlPlane:
    [spec.machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds, spec.machineTemplate.nodeVolumeDetachTimeout]
  seconds: true
- written: [deletion.nodeDeletionTimeoutSeconds, nodeDeletionTimeout]
  workers: [spec.template.spec.deletion.nodeDeletionTimeoutSeconds, spec.template.spec.nodeDeletionTimeout]
  controlPlane: [spec.machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds, spec.machineTemplate.nodeDeletionTimeout]
  seconds: true
