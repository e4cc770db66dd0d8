# The lifecycle hooks of an Auto Scaling group.
- {name: hook-name, path: "spec[*].name", each: self != '', message: cannot be empty}
- name: hook-notification
  path: spec[*]
  each: has(self.notificationTargetARN) == has(self.roleARN)
  message: needs both notificationTargetARN and roleARN, or neither
- name: hook-timeout
  path: spec[*].heartbeatTimeout
  each: duration(self) >= duration('30s') && duration(self) <= duration('48h')
  message: must be from 30s to 48h
