apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aso-managed-cluster
spec:
  description: What cannot change on an AKS cluster. Deleting the object deletes the cluster, so nothing here replaces.
  match: {group: containerservice.azure.com, kind: ManagedCluster}
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the AKS cluster and everything that runs in it
  enforcedBy: cloud
  defaultsComplete: true
  defaults:
    - {path: spec.azureName, expression: object.metadata.name}

  # Azure fills in many of these, so a field that only one side has cannot be judged.
  fields:
    - path: spec.azureName
      enforcedBy: webhookPlain
      when: oldObject.spec.azureName != '' && (object.spec.azureName != '' || oldObject.spec.azureName != object.metadata.name)
      message: cannot be changed after creation (when it is absent, metadata.name stands for it)
      hint: Revert it. Another name in Azure is another resource, and needs another metadata.name.
    - {path: spec.owner, compare: emptyIsAbsent, enforcedBy: webhookPlain}
    # Under `skip` nothing is sent to Azure, and only ASO's webhook can refuse an edit.
    - path: spec.location
      when: &sent object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'].orValue('') != 'skip'
      rule: fixedIfBoth
      compare: [ignoreCase, ignoreSpaces]
    - {path: spec.dnsPrefix, rule: fixedIfBoth, when: *sent}
    - {path: spec.fqdnSubdomain, rule: fixedIfBoth, when: *sent}
    - {path: spec.nodeResourceGroup, rule: fixedIfBoth, when: *sent}
    - {path: spec.networkProfile.dnsServiceIP, rule: fixedIfBoth, when: *sent}

    # Likely.
    - &likely
      path: spec.networkProfile.serviceCidr
      rule: fixedIfBoth
      when: *sent
      severity: warning
      message: Azure is not likely to let this change after creation
    - {<<: *likely, path: spec.networkProfile.serviceCidrs}
    - {<<: *likely, path: spec.networkProfile.podCidr}
    - {<<: *likely, path: spec.networkProfile.podCidrs}
    - {<<: *likely, path: spec.networkProfile.ipFamilies}
    - {<<: *likely, path: spec.networkProfile.networkMode}
    - {<<: *likely, path: spec.networkProfile.networkPlugin}
    - {<<: *likely, path: spec.networkProfile.loadBalancerSku}
    - {<<: *likely, path: spec.apiServerAccessProfile.enablePrivateCluster}
    - {<<: *likely, path: spec.apiServerAccessProfile.privateDNSZone}
    - {<<: *likely, path: spec.diskEncryptionSetReference}
    - {<<: *likely, path: spec.enableRBAC}
    - {<<: *likely, path: spec.extendedLocation}
    - {<<: *likely, path: spec.linuxProfile.adminUsername}
    - {<<: *likely, path: spec.identityProfile}
    - path: spec.oidcIssuerProfile.enabled
      rule: oneWay
      refuse: {from: true, to: false}
      severity: warning
      message: Azure is not likely to let this be turned off
    - path: spec.networkProfile.networkDataplane
      rule: oneWay
      refuse: {from: cilium}
      when: object.?spec.?networkProfile.?networkDataplane.hasValue()
      severity: warning
      message: Azure is not likely to let a cluster move away from cilium

    # Disputed. An override can turn each on.
    - {path: spec.networkProfile.outboundType, rule: fixedIfBoth, enabled: false}
    - {path: spec.networkProfile.networkPolicy, rule: fixedIfBoth, enabled: false}
    - {path: spec.linuxProfile.ssh.publicKeys, rule: fixedIfBoth, enabled: false}
    - {path: spec.httpProxyConfig, rule: fixedIfBoth, enabled: false}
    - {path: spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN, rule: fixedIfBoth, enabled: false}
