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
    # 1.34 lets these through without their feature gate.
    since 1.35: {before 1.36: {dropped: [path: tolerations]}}
    defaults:
      - {set: {count: 1}, when: {allocationMode: [ExactCount, null]}}
    formats: &requestFormats {deviceClassName: DNS_SUBDOMAIN, allocationMode: [ExactCount, All], count: {min: 1}}
    checks:
      - {field: count, exactlyWith: {allocationMode: ExactCount}}
      - maxItems: {tolerations: 16}
  DeviceSubRequest:
    <<: *request
    formats: {<<: *requestFormats, name: DNS_LABEL}
  CapacityRequirements:
    checks: [keys: {requests: devices.ATTRIBUTE}]
  DeviceToleration:
    formats: {key: QUALIFIED_NAME, value: LABEL_VALUE, since 1.35: {effect: &effects [None, NoSchedule, NoExecute]}}
    checks:
      - {forbidden: [value], when: {operator: [Exists]}, message: cannot be set when operator is Exists}
  DeviceTaint:
    formats: {key: QUALIFIED_NAME, value: LABEL_VALUE, effect: *effects}
    checks: [required: [key, effect]]
  DeviceTaintSelector:
    formats: {driver: DRIVER_NAME, pool: devices.POOL, device: DNS_LABEL}
  DeviceClassSpec:
    formats: {extendedResourceName: resources.EXTENDED_RESOURCE}
  DeviceSelector:
    checks: [required: [cel]]
  DeviceConstraint:
    formats: {matchAttribute: devices.FULL_ATTRIBUTE}
    checks:
      - {required: [matchAttribute], unless: {distinctAttribute: set}, message: is required without distinctAttribute}
      - since 1.36:
          - {unless: {matchAttribute: set}, formats: {distinctAttribute: devices.FULL_ATTRIBUTE}}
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
      - exactlyOne: [nodeName, nodeSelector, allNodes, since 1.36: [perDeviceNodeSelection]]
      - &allNodes {forbidden: [allNodes], when: {allNodes: [false]}, message: must be true or left out}
      - {<<: *allNodes, forbidden: [perDeviceNodeSelection], when: {perDeviceNodeSelection: [false]}}
      - when: {perDeviceNodeSelection: [true]}
        checks:
          - {in: "devices[*]", exactlyOne: [nodeName, nodeSelector, allNodes]}
      - forbidden: ["devices[*].nodeName", "devices[*].nodeSelector", "devices[*].allNodes"]
        unless: {perDeviceNodeSelection: [true]}
        message: needs perDeviceNodeSelection
      - atMostOne: [devices, sharedCounters]
      - {unique: sharedCounters, by: [name]}
      - {when: devices.has_taints_or_counters, maxItems: {devices: 64}}
      - forbidden: [nodeSelector]
        when: conditions.has_several(nodeSelector.nodeSelectorTerms)
        message: must have one term
      - {unique: devices, by: [name]}
      - maxItems: {devices: 128, sharedCounters: 8}
  ResourcePool:
    formats: {name: devices.POOL, generation: {min: 0}, resourceSliceCount: {min: 1}}
  Device:
    formats:
      name: DNS_LABEL
      nodeName: DNS_SUBDOMAIN
      bindingConditions: QUALIFIED_NAME
      bindingFailureConditions: QUALIFIED_NAME
    checks:
      - keys: {attributes: devices.ATTRIBUTE, capacity: devices.ATTRIBUTE}
      - *allNodes
      - maxItems: {taints: 16, consumesCounters: 2, bindingConditions: 4, bindingFailureConditions: 4}
      - {unique: consumesCounters, by: [counterSet]}
      - unique: bindingConditions
      - unique: bindingFailureConditions
      - required: [bindingConditions, bindingFailureConditions]
        when: [bindingConditions: set, bindingFailureConditions: set]
        message: is required, since bindingConditions and bindingFailureConditions go together
      - devices.check_sharing
  CounterSet:
    formats: {name: DNS_LABEL}
    checks: [required: [name], &counters {required: [counters], keys: {counters: DNS_LABEL}, maxItems: {counters: 32}}]
  DeviceCounterConsumption:
    formats: {counterSet: DNS_LABEL}
    checks: [required: [counterSet], *counters]
  DeviceCapacity:
    checks: [devices.check_request_policy]
  CapacityRequestPolicy:
    checks:
      - atMostOne: [validValues, validRange]
      - {required: [default], when: [validValues: set, validRange: set]}
      - {in: validRange, required: [min]}
      - maxItems: {validValues: 10}
  DeviceAttribute:
    formats:
      string: {maxBytes: 64}
      version:
        pattern: (0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[-.\w]+)?(\+[-.\w]+)?
        maxLength: 64
        mustBe: a semantic version
    checks: [exactlyOne: [bool, int, string, version]]
