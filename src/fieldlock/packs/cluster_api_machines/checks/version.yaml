# A Kubernetes version. The defaulting webhook supplies a missing v.
- name: version-format
  path: spec
  each: "self == '' || isSemver(self.startsWith('v') ? self.substring(1) : self)"
  message: must be a full semantic version, such as v1.33.2
