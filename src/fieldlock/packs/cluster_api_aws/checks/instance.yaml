# What an AWSMachine and a launch template have in common.
- &iops
  name: volume-iops
  path: spec.rootVolume.type
  operations: &create [create]
  each: "!(self in ['io1', 'io2']) || parent.?iops.orValue(0) != 0"
  message: needs iops
- {<<: *iops, path: "spec.nonRootVolumes[*].type"}
- &throughput
  name: volume-throughput
  path: spec.nonRootVolumes[*].throughput
  operations: *create
  each: self >= 0 && parent.?type.orValue('') == 'gp3'
  message: is only for a gp3 volume, and cannot be negative
- <<: *throughput
  path: spec.rootVolume.throughput
  each: "parent.?type.orValue('') == 'gp3' && (object.kind == 'AWSMachineTemplate' ? self >= 0 : self >= 125 && self <= 2000)"
  message: is only for a gp3 volume, and must be from 125 to 2000
- name: volume-device
  path: spec.nonRootVolumes[*]
  operations: *create
  each: self.?deviceName.orValue('') != ''
  message: needs a deviceName
- name: security-group-reference
  path: spec.additionalSecurityGroups[*].filters
  each: size(self) == 0 || !has(parent.id)
  message: cannot be given beside id
