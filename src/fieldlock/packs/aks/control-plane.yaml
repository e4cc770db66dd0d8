apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aks-control-plane
spec:
  description: What cannot change on an AKS cluster. Deleting the object deletes the cluster, so nothing here replaces.
  match:
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    template: AzureManagedControlPlaneTemplate
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the AKS cluster and everything that runs in it
  enforcedBy: webhook422
  defaultsComplete: true

  defaults:
    # The CRD's defaults come first, so the overlay ranges below apply only where the parent is left out.
    - {path: spec.networkPlugin, value: azure}
    - {path: spec.loadBalancerSKU, value: Standard}
    - {path: spec.virtualNetwork.cidrBlock, value: 10.0.0.0/8, createParents: false}
    - {path: spec.virtualNetwork.subnet.cidrBlock, value: 10.240.0.0/16, createParents: false}
    - {path: "spec.extensions[*].autoUpgradeMinorVersion", value: true}
    - {path: spec.fleetsMember.group, value: default, createParents: false}
    - {path: spec.securityProfile.azureKeyVaultKms.keyVaultNetworkAccess, value: Public, createParents: false}
    - {path: spec.enablePreviewFeatures, value: false}

    # The defaulting webhook's, in its order.
    - path: spec.version
      over: anything
      when: |-
        type(object.?spec.?version.orValue('')) == string && object.?spec.?version.orValue('') != ''
        && !object.spec.version.startsWith('v')
      expression: "'v' + object.spec.version"
    - path: spec.fleetsMember.name
      kinds: [AzureManagedControlPlane]
      over: empty
      createParents: false
      when: "'cluster.x-k8s.io/cluster-name' in object.metadata.?labels.orValue({})"
      expression: "object.metadata.labels['cluster.x-k8s.io/cluster-name']"
    - path: spec.resourceGroupName
      kinds: [AzureManagedControlPlane]
      over: empty
      when: "'cluster.x-k8s.io/cluster-name' in object.metadata.?labels.orValue({})"
      expression: object.metadata.labels['cluster.x-k8s.io/cluster-name']
    # The webhook always writes this key, which is how a manifest without it passes the CRD's `required`.
    - {path: spec.resourceGroupName, value: ""}
    - path: spec.nodeResourceGroupName
      kinds: [AzureManagedControlPlane]
      over: empty
      expression: |-
        'MC_' + object.spec.?resourceGroupName.orValue('') + '_' + object.metadata.name
        + '_' + object.spec.?location.orValue('')
    - {path: spec.virtualNetwork.name, kinds: [AzureManagedControlPlane], over: empty, expression: object.metadata.name}
    - {path: spec.virtualNetwork.name, kinds: [AzureManagedControlPlaneTemplate], value: ""}
    - path: spec.virtualNetwork.cidrBlock
      kinds: [AzureManagedControlPlane]
      over: empty
      when: "object.spec.?networkPluginMode.orValue('') == 'overlay'"
      value: 10.224.0.0/12
    - {path: spec.virtualNetwork.cidrBlock, over: empty, value: 10.0.0.0/8}
    - path: spec.virtualNetwork.resourceGroup
      kinds: [AzureManagedControlPlane]
      over: empty
      expression: object.spec.?resourceGroupName.orValue('')
    - {path: spec.virtualNetwork.subnet.name, over: empty, expression: object.metadata.name}
    - path: spec.virtualNetwork.subnet.cidrBlock
      kinds: [AzureManagedControlPlane]
      over: empty
      when: object.spec.?networkPluginMode.orValue('') == 'overlay'
      value: 10.224.0.0/16
    - {path: spec.virtualNetwork.subnet.cidrBlock, over: empty, value: 10.240.0.0/16}
    - path: spec.oidcIssuerProfile.enabled
      kinds: [AzureManagedControlPlane]
      value: false
    - {path: spec.oidcIssuerProfile.enabled, value: false, createParents: false}
    - path: spec.dnsPrefix
      kinds: [AzureManagedControlPlane]
      expression: object.metadata.name
    # Apply replaces the list of extensions, so a plan without a name gets its default on every request. The webhook
    # then writes the whole object out, and a required field that is missing gets its zero value.
    - &zero
      path: spec.aadProfile.managed
      kinds: [AzureManagedControlPlane]
      createParents: false
      when: object.spec.?extensions.orValue([]).exists(each, has(each.plan) && each.plan.?name.orValue('') == '')
      value: false
    - {<<: *zero, path: "spec.addonProfiles[*].name", value: ""}
    - {<<: *zero, path: "spec.addonProfiles[*].enabled"}
    # It goes by its own item alone: the export cannot fill in a list that the condition reads, and would lose the locks.
    - {<<: *zero, path: "spec.extensions[*].name", value: "", when: "has(item.plan) && item.plan.?name.orValue('') == ''"}
    - {<<: *zero, path: spec.fleetsMember.managerName, value: ""}
    - {<<: *zero, path: spec.fleetsMember.managerResourceGroup, value: ""}
    - {<<: *zero, path: spec.securityProfile.azureKeyVaultKms.enabled}
    - {<<: *zero, path: spec.securityProfile.azureKeyVaultKms.keyID, value: ""}
    - {<<: *zero, path: spec.securityProfile.defender.logAnalyticsWorkspaceResourceID, value: ""}
    - {<<: *zero, path: spec.securityProfile.defender.securityMonitoring, value: {}}
    - {<<: *zero, path: spec.securityProfile.defender.securityMonitoring.enabled}
    - {<<: *zero, path: spec.securityProfile.imageCleaner.enabled}
    - {<<: *zero, path: spec.securityProfile.workloadIdentity.enabled}
    - path: spec.extensions[*].plan.name
      kinds: [AzureManagedControlPlane]
      over: empty
      createParents: false
      expression: object.metadata.name + '-' + item.plan.?product.orValue('')
    # In a plan, absent and "" are the same; but a plan with no members is still a plan.
    - {path: "spec.extensions[*].plan.name", value: "", createParents: false}
    - {path: "spec.extensions[*].plan.product", value: "", createParents: false}
    - {path: "spec.extensions[*].plan.promotionCode", value: "", createParents: false}
    - {path: "spec.extensions[*].plan.publisher", value: "", createParents: false}
    - {path: "spec.extensions[*].plan.version", value: "", createParents: false}
    - {path: spec.sku.tier, value: Free}
    - {path: spec.sku.tier, over: anything, when: "object.spec.sku.?tier.orValue('') == 'Paid'", value: Standard}

  fields:
    - {path: spec.subscriptionID, compare: emptyIsAbsent}
    - {path: spec.location, compare: emptyIsAbsent}
    - path: spec.resourceGroupName
      kinds: [AzureManagedControlPlane]
      compare: emptyIsAbsent
    - path: spec.nodeResourceGroupName
      kinds: [AzureManagedControlPlane]
      compare: emptyIsAbsent
    - path: spec.azureEnvironment
      kinds: [AzureManagedControlPlane]
      compare: emptyIsAbsent
    - path: spec.sshPublicKey
      kinds: [AzureManagedControlPlane]
      filled:
        by: a key drawn at random
        when: empty
    - {path: spec.dnsServiceIP}
    - path: spec.networkPlugin
      enum: [azure, kubenet, none]
    - path: spec.networkPolicy
      enum: [azure, calico, cilium]
    - path: spec.loadBalancerSKU
      enum: [Basic, Standard]
    - path: spec.networkDataplane
      enum: [azure, cilium]
    - path: spec.outboundType
      enum: [loadBalancer, managedNATGateway, userAssignedNATGateway, userDefinedRouting]
    - path: spec.httpProxyConfig
      kinds: [AzureManagedControlPlane]
    - path: spec.dnsPrefix
      kinds: [AzureManagedControlPlane]

    - path: spec.virtualNetwork.name
      kinds: [AzureManagedControlPlane]
      compare: emptyIsAbsent
    - path: spec.virtualNetwork.resourceGroup
      kinds: [AzureManagedControlPlane]
      compare: emptyIsAbsent
    - {path: spec.virtualNetwork.cidrBlock, compare: emptyIsAbsent}
    - {path: spec.virtualNetwork.subnet.name, compare: emptyIsAbsent}
    - {path: spec.virtualNetwork.subnet.cidrBlock, compare: emptyIsAbsent}
    - {path: spec.apiServerAccessProfile.enablePrivateCluster}
    - {path: spec.apiServerAccessProfile.privateDNSZone}
    - {path: spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN}
    - path: spec.networkPluginMode
      rule: mutable
      enum: [overlay]
    - path: spec.networkPluginMode
      kinds: [AzureManagedControlPlane]
      rule: oneWay
      refuse: {to: overlay}
      when: has(oldObject.spec.networkPolicy)
      message: cannot become overlay on a cluster that has a network policy

    - path: spec.addonProfiles[name]
      kinds: [AzureManagedControlPlane]
      rule: noRemove
      message: an add-on cannot be removed
      hint: "Keep it, with `enabled: false`."
    - path: spec.aadProfile
      rule: noRemove
      hint: Put it back; Entra ID integration cannot be turned off.
    - path: spec.aadProfile.managed
      rule: oneWay
      refuse: {from: true}
      when: has(object.spec.aadProfile)
      message: cannot be turned off once it is on
      hint: Revert it.
    - path: spec.disableLocalAccounts
      kinds: [AzureManagedControlPlane]
      rule: setOnce
    - path: spec.autoUpgradeProfile.upgradeChannel
      kinds: [AzureManagedControlPlane]
      rule: noRemove
      enum: [node-image, none, patch, rapid, stable]
      hint: Set it to `none` to stop automatic upgrades.
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: isSemver(oldObject.spec.?version.orValue(''), true)
      message: cannot be downgraded
      hint: Keep the current version, or choose a later one.
    - path: spec.oidcIssuerProfile.enabled
      kinds: [AzureManagedControlPlane]
      rule: oneWay
      refuse: {from: true}
      message: cannot be turned off once it is on
      hint: Revert it.
    - path: spec.fleetsMember.name
      kinds: [AzureManagedControlPlane]
      rule: setOnce
      compare: emptyIsAbsent
      when: has(object.spec.fleetsMember)
      hint: Remove fleetsMember in one change, and add it under the new name in the next.
    - path: spec.securityProfile.azureKeyVaultKms
      rule: noRemove
      hint: "Keep it, with `enabled: false`."
    - path: spec.securityProfile.defender
      rule: noRemove
      hint: "Keep it, with `securityMonitoring.enabled: false`."
    - path: spec.securityProfile.imageCleaner
      rule: noRemove
      hint: "Keep it, with `enabled: false`."
    - path: spec.securityProfile.workloadIdentity
      rule: noRemove
      hint: "Keep it, with `enabled: false`."

    - path: spec.extensions[name].extensionType
      rule: fixedIfBoth
      hint: Remove the extension in one change, and add it again in the next.
    - path: spec.extensions[name].releaseTrain
      rule: fixedIfBoth
      hint: Remove the extension in one change, and add it again in the next.
    - path: spec.extensions[name].version
      rule: fixedIfBoth
      hint: Remove the extension in one change, and add it again in the next.
    - path: spec.extensions[name].plan
      rule: fixedIfBoth
      hint: Remove the extension in one change, and add it again in the next.
    - path: spec.extensions[name].identity
      compare: emptyIsAbsent
      enum: [SystemAssigned]
      hint: Remove the extension in one change, and add it again in the next.
    # Compared by value. The provider compares by address, and so refuses every update once there is a scope.
    - path: spec.extensions[name].scope
      hint: Remove the extension in one change, and add it again in the next.
    - path: spec.extensions[name].scope.scopeType
      rule: mutable
      enum: [Cluster, Namespace]

  checks:
    - name: random-ssh-key
      path: spec.sshPublicKey
      kinds: [AzureManagedControlPlane]
      severity: warning
      expression: object.spec.?sshPublicKey.orValue('none') != ''
      message: an empty key becomes a new random key on every request, so every apply after the first is refused
      hint: Write the stored key here, or on a new cluster give a key or leave the field out.
    - name: admin-groups
      path: spec.aadProfile.adminGroupObjectIDs
      expression: |-
        !has(oldObject.spec.aadProfile) || !has(object.spec.aadProfile)
        || size(object.spec.aadProfile.?adminGroupObjectIDs.orValue([])) > 0
      message: cannot be empty
      hint: Name at least one group.
    - name: local-accounts-need-aad
      path: spec.disableLocalAccounts
      kinds: [AzureManagedControlPlane]
      expression: "!has(object.spec.disableLocalAccounts) || has(object.spec.aadProfile)"
      message: can be set only on a cluster that has an aadProfile
      hint: Add spec.aadProfile in the same change.
    - name: auto-upgraded-version
      path: spec.version
      kinds: [AzureManagedControlPlane]
      when: |-
        oldObject.?status.?autoUpgradeVersion.orValue('') != ''
        && object.spec.?version.orValue('') != oldObject.spec.?version.orValue('')
        && isSemver(oldObject.status.autoUpgradeVersion, true)
      expression: |-
        isSemver(object.spec.?version.orValue(''), true)
        && !semver(object.spec.version, true).isLessThan(semver(oldObject.status.autoUpgradeVersion, true))
      message: cannot be lower than the version that AKS has already upgraded the cluster to
      messageExpression: |-
        'cannot be lower than ' + oldObject.status.autoUpgradeVersion + ', which AKS has already upgraded the cluster to'
      hint: Keep the current version, or choose that one or a later one.
---
# The checks of this policy and the next are included from pack.yaml. CAPZ answers them with a 403.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aks-control-plane-values
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, template: AzureManagedControlPlaneTemplate}
  enforcedBy: webhookPlain
  defaultsComplete: true
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aks-control-plane-in-cluster
spec:
  description: What CAPZ checks only once Cluster API has labelled the control plane with its cluster.
  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, template: AzureManagedControlPlaneTemplate}
  when: "'cluster.x-k8s.io/cluster-name' in object.metadata.?labels.orValue({})"
  enforcedBy: webhookPlain
  defaultsComplete: true
