# The kinds of dynamic resource allocation. Their CEL selectors are not compiled.
include: [labels]

kinds:
  ResourceClaim:
    locks: [path: spec]
  ResourceClaimTemplate:
    lockedLabels: [spec.metadata.labels]
    locks:
      - path: spec
        remedy: give the template a new name and point the pods at it, or delete it and create it again
  ResourceSlice:
    rechecksName: false
    locks: [path: spec.driver, path: spec.pool.name, path: spec.nodeName]

types:
  DeviceClaim:
    checks:
      - {unique: requests, by: [name]}
      - maxItems: {requests: 32}
      - devices.check_request_names
  DeviceRequest:
    formats: {name: DNS_LABEL}
    checks:
      - exactlyOne: [exactly, firstAvailable]
      - {unique: firstAvailable, by: [name]}
  ExactDeviceRequest: &request
    defaults:
      - {set: {count: 1}, when: {allocationMode: [ExactCount, null]}}
    formats: &requestFormats {deviceClassName: DNS_SUBDOMAIN, allocationMode: [ExactCount, All], count: {min: 1}}
    checks:
      - {field: count, exactlyWith: {allocationMode: ExactCount}}
  DeviceSubRequest:
    <<: *request
    formats: {<<: *requestFormats, name: DNS_LABEL}
  DeviceToleration:
    formats: {key: QUALIFIED_NAME, value: LABEL_VALUE}
    checks:
      - {forbidden: [value], when: {operator: [Exists]}, message: cannot be set when operator is Exists}
  DeviceSelector:
    checks: [required: [cel]]
  DeviceConstraint:
    formats: {matchAttribute: devices.FULL_ATTRIBUTE}
    checks:
      - {required: [matchAttribute], unless: {distinctAttribute: set}, message: is required without distinctAttribute}
      - unique: requests
  DeviceClaimConfiguration:
    checks: [required: [opaque], unique: requests]
  DeviceClassConfiguration:
    checks: [required: [opaque]]
  OpaqueDeviceConfiguration:
    formats: {driver: DRIVER_NAME, parameters: MAP}
    checks: [required: [parameters]]
  ResourceClaimTemplateSpec:
    checks: [labels.check_claim_template_metadata]
  ResourceSliceSpec:
    formats: {driver: DRIVER_NAME, nodeName: DNS_SUBDOMAIN}
    checks:
      - exactlyOne: [nodeName, nodeSelector, allNodes]
      - {forbidden: [allNodes], when: {allNodes: [false]}, message: must be true or left out}
      - forbidden: [nodeSelector]
        when: conditions.has_several(nodeSelector.nodeSelectorTerms)
        message: must have one term
      - {unique: devices, by: [name]}
      - maxItems: {devices: 128}
  ResourcePool:
    formats: {name: devices.POOL, generation: {min: 0}, resourceSliceCount: {min: 1}}
  Device:
    formats: {name: DNS_LABEL}
    checks:
      - keys: {attributes: devices.ATTRIBUTE, capacity: devices.ATTRIBUTE}
  DeviceAttribute:
    formats:
      string: {maxBytes: 64}
      version:
        pattern: (0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[-.\w]+)?(\+[-.\w]+)?
        maxLength: 64
        mustBe: a semantic version
    checks: [exactlyOne: [bool, int, string, version]]
