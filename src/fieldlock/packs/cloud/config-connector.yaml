# Config Connector. tables/config-connector.json has the generated locks, and format.py says what each key means.
policy:
  defaultsComplete: true
  exempt: {groups: ["system:serviceaccounts:cnrm-system"]}
  deletionLoses: the Google Cloud resource
  deletionLosesWhen: object.metadata.?annotations[?'cnrm.cloud.google.com/deletion-policy'].orValue('') != 'abandon'

notOurs: [core.cnrm.cloud.google.com, customize.core.cnrm.cloud.google.com]

answers:
  crd:
    enforcedBy: crd
    message: cannot be changed from one value to another
    hint: &second Keep the old value, or create a second resource under another name and move to it.
  webhook:
    enforcedBy: webhookImmutable
    message: cannot be changed, set or unset after creation, even to its default
    asWritten: true
    unlessAnnotated: {cnrm.cloud.google.com/state-into-spec: merge}
    hint: *second
  # Config Connector stores a value in these where the manifest has none.
  webhookOfFilled:
    enforcedBy: webhookImmutable
    message: cannot be changed after creation
    hint: *second
  container:
    enforcedBy: webhookPlain
    message: cannot be changed after creation
    hint: *second
  controller:
    enforcedBy: cloud
    message: cannot be changed in this way in Google Cloud
    whenIgnored: Config Connector reports an error, and holds up the object's other edits too
    hint: &undo >-
      Keep the old value, or create a second resource under another name and move to it.
      If this undoes an edit that never took effect, waive it.
  neverSent:
    enforcedBy: cloud
    message: cannot be changed in Google Cloud
    whenIgnored: Config Connector never sends the new value, and reports no error
    hint: *undo

everyKind:
  - {path: &stateIntoSpec 'metadata.annotations["cnrm.cloud.google.com/state-into-spec"]', answer: webhookOfFilled}

kinds:
  # The webhook is not called for these four.
  IAMAuditConfig.iam: &binding {free: [*stateIntoSpec], holdsNoState: true}
  IAMPolicyMember.iam: *binding
  IAMPartialPolicy.iam: {free: [*stateIntoSpec]}
  IAMPolicy.iam: {free: [*stateIntoSpec]}

  ComputeDisk.compute:
    locks: [{path: spec.size, answer: controller, only: decrease}]
  ComputeSubnetwork.compute:
    locks: [{path: spec.ipCidrRange, answer: controller, only: narrowerRange}]
  # These two have no Terraform or DCL controller, and the webhook holds their fields even so.
  GKEHubFeatureMembership.gkehub:
    locks:
      - {path: spec.featureRef, answer: webhook}
      - {path: spec.location, answer: webhook}
      - {path: spec.membershipLocation, answer: webhook}
      - {path: spec.membershipRef, answer: webhook}
      - {path: spec.projectRef, answer: webhookOfFilled}
  LoggingLogMetric.logging:
    locks:
      - {path: spec.metricDescriptor.metricKind, answer: webhook}
      - {path: spec.metricDescriptor.valueType, answer: webhook}
      - {path: spec.projectRef, answer: webhookOfFilled}
      - {path: spec.resourceID, answer: webhookOfFilled}
  RedisInstance.redis:
    locks: [{path: spec.redisVersion, answer: controller, only: decrease}]
  StorageBucket.storage:
    locks:
      - {path: spec.location, answer: neverSent, default: US, compare: [ignoreCase]}
      - {path: spec.retentionPolicy.isLocked, answer: controller, default: false, only: [{from: [true], to: [false]}]}
