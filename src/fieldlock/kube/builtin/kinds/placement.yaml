# What says where a pod may run: affinities, tolerations and spread constraints.
types:
  Toleration:
    formats:
      key: QUALIFIED_NAME
      value: LABEL_VALUE
      operator: {anyOf: [[Equal, Exists, Gt, Lt]], mustBe: "one of Equal, Exists"}
    checks:
      - forbidden: [operator]
        when: {operator: [Gt, Lt]}
        message: must be one of Equal, Exists
        hint: Kubernetes 1.35 has Gt and Lt, behind a feature gate that is off by default; --live asks the cluster
      - {field: tolerationSeconds, onlyWith: {effect: NoExecute}}
      - {forbidden: [value], when: {operator: [Exists]}, message: cannot be set when operator is Exists}
      - {required: [key], unless: {operator: [Exists]}, message: is required with Equal}
  PreferredSchedulingTerm:
    formats: {weight: {min: 1, max: 100}}
  WeightedPodAffinityTerm:
    formats: {weight: {min: 1, max: 100}}
  PodAffinityTerm:
    formats:
      topologyKey: QUALIFIED_NAME
      namespaces: DNS_LABEL
      matchLabelKeys: QUALIFIED_NAME
      mismatchLabelKeys: QUALIFIED_NAME
    checks:
      - {forbidden: [matchLabelKeys, mismatchLabelKeys], unless: {labelSelector: set}, message: needs a labelSelector}
      - {forbidden: [mismatchLabelKeys], when: labels.matches_and_mismatches, message: shares a key with matchLabelKeys}
  TopologySpreadConstraint:
    formats: {maxSkew: {min: 1}, minDomains: {min: 1}, matchLabelKeys: QUALIFIED_NAME}
    checks:
      - {forbidden: [matchLabelKeys], unless: {labelSelector: set}, message: needs a labelSelector}
      - {field: minDomains, onlyWith: {whenUnsatisfiable: DoNotSchedule}}
