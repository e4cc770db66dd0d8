# A cluster's bastion host.
- name: bastion-ingress
  path: spec.allowedCIDRBlocks
  each: size(self) == 0 || !parent.?disableIngressRules.orValue(false)
  message: must be empty while disableIngressRules is true (a stored object has two ranges by default)
- {name: bastion-ranges, path: "spec.allowedCIDRBlocks[*]", each: isCIDR(self), message: must be a CIDR range}
