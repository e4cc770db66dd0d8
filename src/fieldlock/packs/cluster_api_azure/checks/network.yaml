# The networkSpec of an AzureCluster or its template.
- &resource-group
  path: spec.vnet.resourceGroup
  kinds: &cluster [AzureCluster]
  each: self.matches(r'^[-\w.()]*$')
  message: can have only letters, digits, dots, hyphens, underscores and parentheses
- {<<: *resource-group, path: spec.privateDNSZoneResourceGroup, kinds: []}
- path: spec.vnet.cidrBlocks[*]
  each: isCIDR(self)
  message: must be a CIDR range
- name: peerings
  path: spec.vnet.peerings
  kinds: *cluster
  each: size(self.map(peer, [peer.?resourceGroup.orValue(''), peer.?remoteVnetName.orValue('')]).distinct()) == size(self)
  message: names one virtual network twice

- name: subnet-name
  path: spec.subnets[*].name
  each: self.matches(r'^[-\w.]+$')
  message: can have only letters, digits, dots, hyphens and underscores
- name: subnet-range
  path: spec.subnets[*].cidrBlocks[*]
  each: |-
    isCIDR(self) && object.spec.networkSpec.vnet.cidrBlocks.exists(block,
      !isCIDR(block) || cidr(block).containsIP(cidr(self).ip()))
  message: must be a CIDR range that starts inside one of the virtual network's cidrBlocks
- name: subnet-roles
  path: spec.subnets
  kinds: [AzureClusterTemplate]
  operations: [create]
  severity: warning
  each: sets.contains(self.map(subnet, subnet.?role.orValue('')), ['control-plane', 'node'])
  message: lacks a control-plane or a node subnet, and CAPZ is likely to refuse the nameless one that it adds
  hint: Write both out, each with a name.
- name: security-rule-priority
  path: spec.subnets[*].securityGroup.securityRules[*]
  each: self.?priority.orValue(0) >= 100 && self.priority <= 4096
  message: needs a priority from 100 to 4096
- name: security-rule-source
  path: spec.subnets[*].securityGroup.securityRules[*].sources
  each: size(self) == 0 || !has(parent.source)
  message: cannot be given beside source
- name: service-endpoint
  path: spec.subnets[*].serviceEndpoints[*].service
  kinds: *cluster
  each: self.matches(r'^Microsoft\.[a-zA-Z]{1,42}[a-zA-Z0-9]{0,42}$')
  message: must be a service's name, such as Microsoft.Storage
- name: service-endpoint-locations
  path: spec.subnets[*].serviceEndpoints[*].locations
  kinds: *cluster
  each: size(self) > 0 && size(self.distinct()) == size(self) && self.all(name, name.matches(r'^([a-z]{1,42}\d{0,5}|\*)$'))
  message: must list at least one region, such as westeurope or *, and each only once

- {path: spec.apiServerLB.sku, each: self == 'Standard', message: must be Standard}
- {path: spec.apiServerLB.type, each: "self in ['Public', 'Internal']", message: must be Public or Internal}
- path: spec.apiServerLB.name
  kinds: *cluster
  each: self.matches(r'^[-\w.]+$')
  message: can have only letters, digits, dots, hyphens and underscores
- &idle-timeout
  path: spec.apiServerLB.idleTimeoutInMinutes
  each: self >= 4 && self <= 30
  message: must be from 4 to 30
- name: public-frontend
  path: spec.apiServerLB.frontendIPs
  kinds: *cluster
  each: |-
    parent.type != 'Public' || (self.exists_one(front, has(front.publicIP)) && parent.?frontendIPsCount.orValue(1) == 1)
  message: needs exactly one publicIP in a Public load balancer, and frontendIPsCount can only be 1
- name: internal-frontend
  path: spec.apiServerLB.frontendIPs
  kinds: *cluster
  each: |-
    parent.type != 'Internal' || (self.all(front, !has(front.publicIP))
      && self.transformList(index, front, front.?privateIP.orValue('') != '', index) == [0])
  message: can have no publicIP in an Internal load balancer, and a privateIP in the first entry alone
- name: frontend-address
  path: spec.apiServerLB.frontendIPs[*].privateIP
  kinds: *cluster
  each: |-
    self == '' || (isIP(self) && ['control-plane', 'cluster']
      .map(role, object.spec.networkSpec.subnets.filter(subnet, subnet.?role.orValue('') == role)).flatten()[0]
      .cidrBlocks.exists(block, !isCIDR(block) || cidr(block).containsIP(self)))
  message: must be an address of the control plane's subnet (by default it is 10.0.0.100)

- name: outbound-needs-internal
  path: spec.controlPlaneOutboundLB
  each: parent.?apiServerLB.?type.orValue('') != 'Public'
  message: can be given only if the API server's load balancer is Internal
- {<<: *idle-timeout, path: spec.controlPlaneOutboundLB.idleTimeoutInMinutes, when: has(object.spec.networkSpec.apiServerLB)}
- &frontend-count
  path: spec.controlPlaneOutboundLB.frontendIPsCount
  kinds: *cluster
  when: has(object.spec.networkSpec.apiServerLB)
  each: self <= 16
  message: can be at most 16
- <<: *idle-timeout
  path: spec.nodeOutboundLB.idleTimeoutInMinutes
  when: &ipv6 |-
    object.spec.networkSpec.subnets.exists(subnet,
      subnet.?role.orValue('') in ['node', 'cluster'] && subnet.?cidrBlocks.orValue([]).exists(block, block.contains(':')))
- {<<: *frontend-count, path: spec.nodeOutboundLB.frontendIPsCount, when: *ipv6}

- name: private-zone-needs-internal
  path: spec.privateDNSZoneName
  each: self == '' || parent.?apiServerLB.?type.orValue('Internal') == 'Internal'
  message: can be given only if the API server's load balancer is Internal
- name: private-zone-name
  path: spec.privateDNSZoneName
  each: self == '' || (self.matches(r'^\w[-\w]{0,62}(\.\w[-\w]{0,62})*[._]?$') && !isIP(self))
  message: must be a DNS name
- name: private-zone-resource-group
  path: spec.privateDNSZoneResourceGroup
  each: self == '' || parent.?privateDNSZoneName.orValue('') != ''
  message: needs privateDNSZoneName
