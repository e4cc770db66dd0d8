# A pool of the user's own public IPv4 addresses.
- name: elastic-ip-fallback
  path: spec
  each: has(self.publicIpv4Pool) == has(self.publicIpv4PoolFallbackOrder)
  message: needs both publicIpv4Pool and publicIpv4PoolFallbackOrder, or neither
- name: elastic-ip-pool-id
  path: spec.publicIpv4Pool
  each: self.startsWith('ipv4pool-ec2-')
  message: must start with ipv4pool-ec2-
