# FlowSchemas and PriorityLevelConfigurations.
types:
  FlowSchemaSpec:
    formats: {matchingPrecedence: {min: 1, max: 10000}}
  PriorityLevelConfigurationReference:
    formats: {name: DNS_SUBDOMAIN}
  FlowDistinguisherMethod:
    formats: {type: [ByUser, ByNamespace]}
    checks: [required: [type]]
  PolicyRulesWithSubjects:
    checks:
      - {required: [resourceRules], unless: {nonResourceRules: set}, message: is required without nonResourceRules}
  Subject:
    formats: {kind: [User, Group, ServiceAccount]}
    checks:
      - required: [kind]
      - {field: user, exactlyWith: {kind: User}}
      - {field: group, exactlyWith: {kind: Group}}
      - {field: serviceAccount, exactlyWith: {kind: ServiceAccount}}
  UserSubject:
    checks: [required: [name]]
  GroupSubject:
    checks: [required: [name]]
  ServiceAccountSubject:
    formats: {name: {anyOf: [["*"], DNS_SUBDOMAIN]}, namespace: DNS_LABEL}
    checks: [required: [name, namespace]]
  ResourcePolicyRule:
    formats:
      verbs: &verbs ["*", get, list, create, update, delete, deletecollection, patch, watch, proxy]
      namespaces: {anyOf: [["*"], DNS_LABEL]}
    checks:
      - flow_control.check_lone_wildcards
      - {required: [namespaces], unless: {clusterScope: set}, message: is required unless clusterScope is true}
  NonResourcePolicyRule:
    formats: {verbs: *verbs, nonResourceURLs: flow_control.URL}
    checks: [flow_control.check_lone_wildcards]
  PriorityLevelConfiguration:
    checks: [flow_control.check_only_exempt]
  PriorityLevelConfigurationSpec:
    formats: {type: [Limited, Exempt]}
    checks:
      - required: [type]
      - {field: limited, exactlyWith: {type: Limited}}
      - {field: exempt, onlyWith: {type: Exempt}}
  LimitedPriorityLevelConfiguration:
    formats: {nominalConcurrencyShares: {min: 0}, lendablePercent: {min: 0, max: 100}, borrowingLimitPercent: {min: 0}}
  ExemptPriorityLevelConfiguration:
    formats: {nominalConcurrencyShares: {min: 0}, lendablePercent: {min: 0, max: 100}}
  LimitResponse:
    formats: {type: [Queue, Reject]}
    checks:
      - required: [type]
      - {field: queuing, exactlyWith: {type: Queue}}
  QueuingConfiguration:
    formats: {queues: {min: 1, max: 10000000}, handSize: {min: 1}, queueLengthLimit: {min: 1}}
    checks: [flow_control.check_hand_size]
