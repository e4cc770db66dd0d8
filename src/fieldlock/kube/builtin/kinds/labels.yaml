# Label selectors and node selectors.
types:
  LabelSelector:
    checks: [labels: matchLabels]
  LabelSelectorRequirement:
    formats: {key: QUALIFIED_NAME, operator: [In, NotIn, Exists, DoesNotExist], values: LABEL_VALUE}
    checks: &valuesFitOperator
      - {required: [values], when: {operator: [In, NotIn]}, message: is required with In and NotIn}
      - {forbidden: [values], when: {operator: [Exists, DoesNotExist]}, message: cannot be set with this operator}
  NodeSelector:
    since 1.33:
      checks: [labels.check_required_values]
  NodeSelectorTerm:
    checks: [labels.check_node_selector_term]
  NodeSelectorRequirement:
    formats: {key: QUALIFIED_NAME}
    checks:
      - checks: *valuesFitOperator
      - when: {operator: [Gt, Lt]}
        checks:
          - {forbidden: [operator], unless: {values: set}, message: needs exactly one value}
          - {forbidden: [operator], when: conditions.has_several(values), message: needs exactly one value}
