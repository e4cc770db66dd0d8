# A subnet, of an AzureCluster or of an AKS cluster.
- name: private-endpoint-name
  path: spec.privateEndpoints[*]
  each: self.?name.orValue('').matches(r'^[-\w.]+$')
  message: needs a name of letters, digits, dots, hyphens and underscores
- name: private-endpoint-connections
  path: spec.privateEndpoints[*]
  each: size(self.?privateLinkServiceConnections.orValue([])) > 0
  message: needs at least one entry in privateLinkServiceConnections
- name: private-link-service
  path: spec.privateEndpoints[*].privateLinkServiceConnections[*]
  each: |-
    self.?privateLinkServiceID.orValue('').matches('(?i)subscriptions/.+/resourceGroups/.+/providers/.+/.+/.+')
    && self.?name.orValue('').matches(r'^[-\w.]*$')
  message: needs a resource ID as its privateLinkServiceID, and a name can have only letters, digits and . - _
- name: private-endpoint-addresses
  path: spec.privateEndpoints
  each: |-
    self.all(endpoint, endpoint.?privateIPAddresses.orValue([]).all(address, isIP(address)
      && parent.transformList(key, value, key in ['cidrBlock', 'cidrBlocks'], value).flatten().exists(block,
        isCIDR(block) && cidr(block).containsIP(address))))
  message: has an entry in privateIPAddresses that is not an address of the subnet
