# The network of an AWSCluster.
- &range {path: spec.vpc.cidrBlock, each: self == '' || isCIDR(self), message: must be a CIDR range}
- {<<: *range, path: spec.vpc.ipv6.cidrBlock}
- {<<: *range, path: "spec.vpc.secondaryCidrBlocks[*].ipv4CidrBlock"}
- {<<: *range, path: "spec.subnets[*].cidrBlock"}
- {<<: *range, path: "spec.subnets[*].ipv6CidrBlock"}
- {<<: *range, path: "spec.nodePortIngressRuleCidrBlocks[*]"}
- name: secondary-range
  path: spec.vpc.secondaryCidrBlocks
  each: "!self.exists(block, block.?ipv4CidrBlock == parent.?cidrBlock)"
  message: cannot repeat the VPC's cidrBlock
- name: ipam-pool
  path: spec.vpc.ipamPool
  each: parent.?cidrBlock.orValue('') == '' && self.?id.orValue('') + self.?name.orValue('') != ''
  message: needs an id or a name, and cannot be given beside cidrBlock
- name: edge-zone
  path: spec.subnets[*].zoneType
  each: "!(self in ['local-zone', 'wavelength-zone']) || has(parent.parentZoneName)"
  message: needs a parentZoneName
