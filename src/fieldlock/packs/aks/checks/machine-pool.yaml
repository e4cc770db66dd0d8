# What CAPZ asks of a new pool. It does not repeat these on an update.
- name: name-format
  path: spec.name
  each: "self.matches('^[a-z][a-z0-9]*$') && size(self) <= (parent.osType == 'Windows' ? 6 : 12)"
  message: >-
    must be at most 12 lower-case letters and digits (6 for Windows), and start with a letter; by default it is
    metadata.name
  hint: Give the pool a spec.name of that form.
- {name: max-pods-range, path: spec.maxPods, each: self >= 10 && self <= 250, message: must be from 10 to 250}
- name: system-pool-is-linux
  path: spec.osType
  each: self == 'Linux' || parent.?mode.orValue('') != 'System'
  message: must be Linux in a System pool
- name: public-ip-prefix-format
  path: spec.nodePublicIPPrefixID
  each: |-
    self.matches(r'(?i)^/?subscriptions/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/resourceGroups/[^/]+'
      + r'/providers/Microsoft\.Network/publicIPPrefixes/[^/]+$')
  message: must be the resource ID of a public IP prefix
- name: public-ip-prefix-needs-public-ip
  path: spec.nodePublicIPPrefixID
  each: parent.?enableNodePublicIP.orValue(false)
  message: "needs `enableNodePublicIP: true`"
- name: subnet-name-format
  path: spec.subnetName
  kinds: [AzureManagedMachinePool]
  each: self.matches(r'^[a-zA-Z0-9][-\w.]{0,78}[a-zA-Z0-9]$')
  message: must be 2 to 80 letters and digits, with dots, hyphens and underscores only inside

- {path: spec.kubeletConfig.cpuCfsQuotaPeriod, each: self.endsWith('ms'), message: "must be in milliseconds, such as 100ms"}
- path: spec.kubeletConfig.imageGcLowThreshold
  each: self <= parent.?imageGcHighThreshold.orValue(self)
  message: cannot be above imageGcHighThreshold
- path: spec.kubeletConfig.allowedUnsafeSysctls[*]
  each: self.matches(r'^(kernel\.(shm.+|msg.+|sem)|fs\.mqueue\..+|net\..+)$')
  message: must be kernel.sem, or start with kernel.shm, kernel.msg, fs.mqueue. or net.
- path: spec.linuxOSConfig.swapFileSizeMB
  each: "!object.spec.?kubeletConfig.?failSwapOn.orValue(true)"
  message: "needs `kubeletConfig.failSwapOn: false`"
- path: spec.linuxOSConfig.sysctls.netIpv4IPLocalPortRange
  each: |-
    self.matches(r'^\d{1,9} \d{1,9}$') && cel.bind(ports, self.split(' ').map(port, int(port)),
      ports.isSorted() && ports[0] >= 1024 && ports[0] <= 60999 && ports[1] >= 32768 && ports[1] <= 65000)
  message: must be a first port from 1024 to 60999, a space, and a last port from 32768 to 65000
