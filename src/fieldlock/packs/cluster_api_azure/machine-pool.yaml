apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-azure-machine-pool
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool}
  upstream: {name: cluster-api-provider-azure, version: 69ec3a4}
  enforcedBy: webhookPlain
  defaultsComplete: true
  hint: Revert it, or add a pool under a new name and remove this one once it is drained.
  deletionLoses: the scale set and its virtual machines
  related:
    machinePools:
      group: cluster.x-k8s.io
      kind: MachinePool
      where: {spec.template.spec.infrastructureRef.name: object.metadata.name}

  defaults:
    - {path: spec.identity, value: None}
    - {path: spec.systemAssignedIdentityRole, when: object.spec.identity == 'SystemAssigned', value: {}}
    - {path: spec.template.diagnostics.boot, value: {storageAccountType: Managed}}
    # The deprecated subnetName moves into a new interface, which gets its privateIPConfigs last.
    - path: spec.template.networkInterfaces
      expression: "[{?'subnetName': object.spec.?template.?subnetName}]"
    - path: spec.template.subnetName
      over: anything
      when: |-
        has(object.spec.template.subnetName)
        && object.spec.template.networkInterfaces == [{'subnetName': object.spec.template.subnetName}]
      value: null
    - {path: "spec.template.networkInterfaces[*].privateIPConfigs", value: 1}

  fields:
    - {path: spec.template.disableVMBootstrapExtension, rule: setOnce, enforcedBy: webhookImmutable}
    - &role
      path: spec.systemAssignedIdentityRole.name
      compare: emptyIsAbsent
      when: object.spec.identity == 'SystemAssigned' && oldObject.spec.identity == 'SystemAssigned'
      filled: {by: the webhook}
    - {<<: *role, path: spec.roleAssignmentName, filled: null}
    - path: spec.identity
      rule: oneWay
      refuse: {to: SystemAssigned}
      message: cannot become SystemAssigned, since the webhook fails on a stored pool that has no role assignment

  checks:
    - path: spec.template.terminateNotificationTimeout
      each: self >= 5 && self <= 15
      message: must be from 5 to 15
    - name: rollout-progress
      path: spec.strategy.rollingUpdate
      each: self.?maxSurge.orValue(1) != 0 || self.?maxUnavailable.orValue(0) != 0
      message: needs a maxSurge or a maxUnavailable above 0
    - name: flexible-version
      path: spec.orchestrationMode
      when: object.spec.orchestrationMode == 'Flexible'
      each: |-
        related.machinePools.map(pool, pool.spec.template.spec.?version.orValue('')).all(version,
          isSemver(version, true) && !semver(version, true).isLessThan(semver('1.26.0')))
      message: can be Flexible only if the MachinePool gives a version of v1.26.0 or later
