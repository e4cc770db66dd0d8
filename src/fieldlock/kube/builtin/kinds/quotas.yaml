# ResourceQuotas and LimitRanges.
kinds:
  ResourceQuota:
    rechecksName: false
    locks:
      - path: spec.scopes
        find: changes.of_set
        remedy: use spec.scopeSelector, which can change, or replace the quota

types:
  ResourceQuotaSpec:
    checks:
      - keys: {hard: resources.QUOTA_RESOURCE}
      - resources.check_quota
  ScopedResourceSelectorRequirement:
    formats: {operator: [In, NotIn, Exists, DoesNotExist]}
    checks:
      - {required: [values], when: {operator: [In, NotIn]}, message: is required with In and NotIn}
      - {forbidden: [values], when: {operator: [Exists, DoesNotExist]}, message: cannot be set with this operator}
      - forbidden: [operator]
        unless: [operator: [Exists], scopeName: [PriorityClass, VolumeAttributesClass]]
        message: must be Exists for this scope
  LimitRangeSpec:
    checks:
      - {unique: limits, by: [type]}
  LimitRangeItem:
    defaults: [resources.fill_limit]
    formats:
      type:
        anyOf: [[Pod, Container, PersistentVolumeClaim], PREFIXED_NAME]
        mustBe: Pod, Container, PersistentVolumeClaim or a name with a domain
    checks:
      - when: {type: [Pod, Container]}
        keys:
          min: resources.CONTAINER_RESOURCE
          defaultRequest: resources.CONTAINER_RESOURCE
          default: resources.CONTAINER_RESOURCE
          max: resources.CONTAINER_RESOURCE
          maxLimitRequestRatio: resources.CONTAINER_RESOURCE
      - unless: {type: [Pod, Container]}
        keys:
          min: &anyResource {anyOf: [[storage], resources.QUOTA_RESOURCE], mustBe: a resource such as storage}
          defaultRequest: *anyResource
          default: *anyResource
          max: *anyResource
          maxLimitRequestRatio: *anyResource
      - {forbidden: [default, defaultRequest], when: {type: [Pod]}, message: cannot be set for a Pod}
      - resources.check_limit
