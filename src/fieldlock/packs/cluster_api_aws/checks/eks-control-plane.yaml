# The values of an AWSManagedControlPlane or its template.
- &mapping
  name: iam-mapping
  path: spec.iamAuthenticatorConfig.mapRoles[*]
  each: |-
    self.?rolearn.orValue('').matches('^arn:([^:]*:){4}.*role/')
    && self.?username.orValue('').trim() != '' && size(self.?groups.orValue([])) > 0
  message: needs the ARN of a role, a username and at least one group
- <<: *mapping
  path: spec.iamAuthenticatorConfig.mapUsers[*]
  each: |-
    self.?userarn.orValue('').matches('^arn:([^:]*:){4}.*user/')
    && self.?username.orValue('').trim() != '' && size(self.?groups.orValue([])) > 0
  message: needs the ARN of a user, a username and at least one group

- name: creator-is-admin
  path: spec.accessConfig.bootstrapClusterCreatorAdminPermissions
  kinds: &plane [AWSManagedControlPlane]
  operations: &create [create]
  each: self || parent.authenticationMode != 'config_map'
  message: cannot be false while authenticationMode is config_map
- name: access-entries-need-api
  path: spec.accessEntries
  kinds: *plane
  each: size(self) == 0 || parent.?accessConfig.?authenticationMode.orValue('').startsWith('api')
  message: needs the authenticationMode api or api_and_config_map in accessConfig
- name: node-access-entry
  path: spec.accessEntries[*].type
  kinds: *plane
  each: |-
    !(self in ['ec2_linux', 'ec2_windows'])
    || size(parent.?kubernetesGroups.orValue([])) + size(parent.?accessPolicies.orValue([])) == 0
  message: allows no kubernetesGroups or accessPolicies
- name: access-scope
  path: spec.accessEntries[*].accessPolicies[*].accessScope
  kinds: *plane
  each: self.?type.orValue('') != 'namespace' || size(self.?namespaces.orValue([])) > 0
  message: needs at least one namespace

- name: vpc-cni-disabled
  path: spec.vpcCni.disable
  each: "!self || !object.spec.?addons.orValue([]).exists(addon, addon.name == 'vpc-cni')"
  message: cannot be true while vpc-cni is among the addons
- name: kube-proxy-disabled
  path: spec.kubeProxy.disable
  each: "!self || !object.spec.?addons.orValue([]).exists(addon, addon.name == 'kube-proxy')"
  message: cannot be true while kube-proxy is among the addons

- name: pod-range
  path: spec.secondaryCidrBlock
  each: |-
    isCIDR(self) && cidr(self).prefixLength() >= 16 && cidr(self).prefixLength() <= 28
    && ['100.64.0.0/10', '198.19.0.0/16'].exists(block, cidr(block).containsCIDR(self))
  message: must be a range of /16 to /28 inside 100.64.0.0/10 or 198.19.0.0/16
- name: pod-range-in-vpc
  path: spec.secondaryCidrBlock
  operations: *create
  each: |-
    self != parent.?network.?vpc.?cidrBlock.orValue('') && cel.bind(
      blocks, parent.?network.?vpc.?secondaryCidrBlocks.orValue([]), blocks == [] || {'ipv4CidrBlock': self} in blocks)
  message: must differ from the VPC's cidrBlock, and be among its secondaryCidrBlocks if it has any
- name: secondary-range
  path: spec.network.vpc.secondaryCidrBlocks[*].ipv4CidrBlock
  operations: *create
  each: self != object.spec.network.vpc.?cidrBlock.orValue('')
  message: cannot repeat the VPC's cidrBlock
# A stored object has the ID of a VPC that CAPA created too, with a tag that says so.
- name: private-subnets
  path: spec.restrictPrivateSubnets
  each: |-
    !self || parent.?network.?vpc.?id.orValue('') == ''
    || parent.network.vpc.?tags.orValue({}).exists(key, value, value == 'owned')
    || parent.network.?subnets.orValue([]).exists(subnet, !subnet.?isPublic.orValue(false))
  message: needs a private subnet in spec.network.subnets, since the VPC is not CAPA's own

- name: ipv6-addons
  path: spec.network.vpc.ipv6
  when: has(object.spec.version)
  each: |-
    size(object.spec.?addons.orValue([])) > 0 && object.spec.addons.all(addon, addon.name != 'vpc-cni'
      || (addon.version.matches(r'^v?\d+\.\d+')
        && !semver(addon.version.find(r'\d+(\.\d+){1,2}'), true).isLessThan(semver('1.10.2'))))
  message: needs spec.addons to be given, with vpc-cni at 1.10.2 or later if it is among them
- name: ipv6-host-names
  path: spec.network.vpc.privateDnsHostnameTypeOnLaunch
  each: self == 'resource-name' || !has(parent.ipv6)
  message: must be resource-name in a VPC with IPv6
- name: ipv6-range
  path: spec.network.vpc.ipv6.cidrBlock
  operations: *create
  each: self == '' || parent.?poolId.orValue('') != ''
  message: needs a poolId
- name: ipv6-ipam-pool
  path: spec.network.vpc.ipv6.ipamPool
  operations: *create
  each: parent.?poolId.orValue('') + parent.?cidrBlock.orValue('') == '' && self.?id.orValue('') + self.?name.orValue('') != ''
  message: needs an id or a name, and cannot be given beside poolId or cidrBlock
