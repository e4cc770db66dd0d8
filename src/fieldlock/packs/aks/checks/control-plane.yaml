# What CAPZ asks of a control plane's values, once no lock is broken. A locked field need only be checked on a create.
- name: version-format
  path: spec.version
  each: self.matches(r'^v(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)[-+.\w]*$')
  message: must be a full semantic version, such as v1.33.2
- path: metadata.name
  operations: &create [create]
  each: "!self.matches('(?i)microsoft|windows')"
  message: cannot contain microsoft or windows
- name: dns-prefix-format
  path: spec.dnsPrefix
  kinds: &plane [AzureManagedControlPlane]
  operations: *create
  each: self.matches('^[a-zA-Z0-9][a-zA-Z0-9-]{0,52}[a-zA-Z0-9]$')
  message: must be 2 to 54 letters and digits, with hyphens only inside (by default it is metadata.name)
- name: fleets-member-name
  path: spec.fleetsMember.name
  kinds: *plane
  each: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')
  message: can have only lower-case letters and digits, with hyphens inside
- name: user-identity
  path: spec.identity
  kinds: *plane
  each: (self.type == 'UserAssigned') == (self.?userAssignedIdentityResourceID.orValue('') != '')
  message: needs a userAssignedIdentityResourceID if, and only if, its type is UserAssigned

- name: overlay-excludes-kubenet
  path: spec.networkPluginMode
  kinds: *plane
  each: self != 'overlay' || parent.networkPlugin != 'kubenet'
  message: cannot be overlay with the kubenet plugin
- name: cilium-dataplane
  path: spec.networkDataplane
  each: |-
    self == 'cilium'
      ? parent.?networkPluginMode.orValue('') == 'overlay' && parent.?networkPolicy.orValue('') == 'cilium'
      : parent.?networkPolicy.orValue('') != 'cilium'
  message: "must be cilium if, and only if, networkPolicy is; and cilium needs `networkPluginMode: overlay`"
- name: network-range
  path: spec.virtualNetwork.cidrBlock
  operations: *create
  each: isCIDR(self)
  message: must be a CIDR range
- name: subnet-range
  path: spec.virtualNetwork.subnet.cidrBlock
  operations: *create
  each: |-
    isCIDR(self) && cel.bind(network, object.spec.virtualNetwork.cidrBlock,
      !isCIDR(network) || cidr(network).containsIP(cidr(self).ip()))
  message: must be a CIDR range that starts inside virtualNetwork.cidrBlock
- name: authorized-ranges
  path: spec.apiServerAccessProfile.authorizedIPRanges[*]
  each: isCIDR(self)
  message: must be a CIDR range, such as 203.0.113.7/32
- name: private-zone
  path: spec.apiServerAccessProfile.privateDNSZone
  operations: *create
  each: |-
    self.lowerAscii() in ['system', 'none'] || (parent.?enablePrivateCluster.orValue(false)
      && self.matches(r'(?i)privateDnsZones/([-a-z0-9]{1,32}\.)?private(link)?\.[a-z0-9]+\.azmk8s\.io$'))
  message: must be System or None or, in a private cluster, the ID of a zone named like privatelink.REGION.azmk8s.io

- {path: spec.loadBalancerProfile.managedOutboundIPs, each: self >= 1 && self <= 100, message: must be from 1 to 100}
- {path: spec.loadBalancerProfile.allocatedOutboundPorts, each: self >= 0 && self <= 64000, message: must be from 0 to 64000}
- {path: spec.loadBalancerProfile.idleTimeoutInMinutes, each: self >= 4 && self <= 120, message: must be from 4 to 120}
- name: one-outbound-source
  path: spec.loadBalancerProfile
  each: size(['managedOutboundIPs', 'outboundIPPrefixes', 'outboundIPs'].filter(key, self[?key].orValue([]) != [])) <= 1
  message: can have only one of managedOutboundIPs, outboundIPPrefixes and outboundIPs

- name: workload-identity-needs-oidc
  path: spec.securityProfile.workloadIdentity
  each: object.spec.?oidcIssuerProfile.?enabled.orValue(false)
  message: "needs `oidcIssuerProfile.enabled: true`, even while it is not enabled itself"
- name: kms-needs-user-identity
  path: spec.securityProfile.azureKeyVaultKms
  each: object.spec.?identity.?type.orValue('') == 'UserAssigned'
  message: "needs `identity.type: UserAssigned`"
- name: kms-private-vault
  path: spec.securityProfile.azureKeyVaultKms
  each: |-
    self.keyVaultNetworkAccess != (self.?keyVaultResourceID.orValue('') == '' ? 'Private' : 'Public')
  message: needs a keyVaultResourceID if keyVaultNetworkAccess is Private, and cannot have one if it is Public

- name: pinned-extension
  path: spec.extensions[*].version
  each: "!parent.autoUpgradeMinorVersion"
  message: "needs `autoUpgradeMinorVersion: false`"
- name: extension-namespace
  path: spec.extensions[*].scope
  each: |-
    [self.?releaseNamespace.orValue('') != '', self.?targetNamespace.orValue('') != '']
    == ['Cluster', 'Namespace'].map(scope, self.?scopeType.orValue('') == scope)
  message: needs only a releaseNamespace for the type Cluster, and only a targetNamespace for the type Namespace

- &minutes
  path: spec.autoscalerProfile.maxNodeProvisionTime
  enforcedBy: crd
  each: self.matches(r'^\d+m$')
  message: must be whole minutes, such as 10m
- {<<: *minutes, path: spec.autoscalerProfile.scaleDownDelayAfterAdd}
- {<<: *minutes, path: spec.autoscalerProfile.scaleDownDelayAfterFailure}
- {<<: *minutes, path: spec.autoscalerProfile.scaleDownUnneededTime}
- {<<: *minutes, path: spec.autoscalerProfile.scaleDownUnreadyTime}
- &seconds
  path: spec.autoscalerProfile.scanInterval
  enforcedBy: crd
  each: self.matches(r'^\d+s$')
  message: must be whole seconds, such as 10s
- {<<: *seconds, path: spec.autoscalerProfile.scaleDownDelayAfterDelete}
- &count
  path: spec.autoscalerProfile.okTotalUnreadyCount
  enforcedBy: crd
  each: self.matches(r'^\d+$')
  message: must be a whole number
- {<<: *count, path: spec.autoscalerProfile.maxGracefulTerminationSec}
- {path: spec.autoscalerProfile.maxEmptyBulkDelete, each: 'self.matches(r"^\+?\d+$")', message: must be a whole number}
- path: spec.autoscalerProfile.maxTotalUnreadyPercentage
  each: self.matches(r'^(100|0?\d\d?)$')
  message: must be a whole number from 0 to 100
- path: spec.autoscalerProfile.scaleDownUtilizationThreshold
  each: self.matches(r'^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$') && double(self) <= 1.0
  message: must be a number from 0 to 1
- path: spec.autoscalerProfile.newPodScaleUpDelay
  each: self.matches(r'^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))*)$')
  message: must be a duration, such as 10s
