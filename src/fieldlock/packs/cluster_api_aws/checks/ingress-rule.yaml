# An ingress rule of a security group.
- name: one-ingress-source
  path: spec
  each: |-
    size([
      self.?natGatewaysIPsSource.orValue(false),
      self.?cidrBlocks.orValue([]) + self.?ipv6CidrBlocks.orValue([]) != [],
      self.?sourceSecurityGroupIds.orValue([]) + self.?sourceSecurityGroupRoles.orValue([]) != []
    ].filter(given, given)) <= 1
  message: "can have only one sort of source: CIDR ranges, security groups, or the NAT gateways' addresses"
