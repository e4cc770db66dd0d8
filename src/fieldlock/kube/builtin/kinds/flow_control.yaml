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
      - forbidden: [verbs]
        when: conditions.mixes_a_wildcard(verbs)
        message: &loneWildcard cannot hold anything beside *
      - {forbidden: [apiGroups], when: conditions.mixes_a_wildcard(apiGroups), message: *loneWildcard}
      - {forbidden: [resources], when: conditions.mixes_a_wildcard(resources), message: *loneWildcard}
      - {forbidden: [namespaces], when: conditions.mixes_a_wildcard(namespaces), message: *loneWildcard}
      - {required: [namespaces], unless: {clusterScope: set}, message: is required unless clusterScope is true}
  NonResourcePolicyRule:
    formats:
      verbs: *verbs
      nonResourceURLs: {pattern: '(?s)\*|(?!.*//)/[^ ]*', maxLength: 1048576, mustBe: "* or an absolute path"}
    checks:
      - {forbidden: [verbs], when: conditions.mixes_a_wildcard(verbs), message: *loneWildcard}
      - {forbidden: [nonResourceURLs], when: conditions.mixes_a_wildcard(nonResourceURLs), message: *loneWildcard}
  PriorityLevelConfiguration:
    checks:
      - forbidden: [spec.type]
        when: {metadata.name: [exempt]}
        unless: {spec.type: [Exempt]}
        message: &onlyExempt must be Exempt for the level named exempt, and only for that one
      - {forbidden: [spec.type], when: {spec.type: [Exempt]}, unless: {metadata.name: [exempt]}, message: *onlyExempt}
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
    checks:
      - {forbidden: [handSize], when: "conditions.exceeds(handSize, queues)", message: cannot be more than queues}
      - forbidden: [handSize]
        when: conditions.needs_too_many_hash_bits(handSize, queues)
        message: is too large for this many queues
