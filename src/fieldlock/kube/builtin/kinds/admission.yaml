# Webhook configurations and admission policies. Their CEL expressions are not compiled.
include: [labels, webhook_clients]

kinds:
  MutatingWebhookConfiguration: {anyFinalizer: true}
  ValidatingWebhookConfiguration: {anyFinalizer: true}
  ValidatingAdmissionPolicy: {anyFinalizer: true}
  ValidatingAdmissionPolicyBinding: {anyFinalizer: true}
  MutatingAdmissionPolicy: {anyFinalizer: true}
  MutatingAdmissionPolicyBinding: {anyFinalizer: true}

types:
  ValidatingWebhook:
    formats: &webhookFormats
      name: admission.WEBHOOK_NAME
      admissionReviewVersions: LETTER_FIRST_LABEL
      sideEffects: [None, NoneOnDryRun]
      timeoutSeconds: {min: 1, max: 30}
    checks: &webhookChecks
      - forbidden: [admissionReviewVersions]
        unless: {admissionReviewVersions: [v1, v1beta1]}
        message: must have v1 or v1beta1
      - unique: admissionReviewVersions
      - maxItems: {matchConditions: 64}
  MutatingWebhook:
    formats: {<<: *webhookFormats, reinvocationPolicy: [Never, IfNeeded]}
    checks: *webhookChecks
  RuleWithOperations:
    formats: {scope: &scope ["*", Cluster, Namespaced]}
    checks: &ruleChecks
      - required: [operations, apiGroups, apiVersions, resources]
      - forbidden: [operations]
        when: conditions.mixes_a_wildcard(operations)
        message: &loneWildcard cannot hold anything beside *
      - {forbidden: [apiGroups], when: conditions.mixes_a_wildcard(apiGroups), message: *loneWildcard}
      - {forbidden: [apiVersions], when: conditions.mixes_a_wildcard(apiVersions), message: *loneWildcard}
      - {forbidden: [apiVersions], when: {apiVersions: [""]}, message: cannot hold an empty name}
      - {forbidden: [resources], when: {resources: [""]}, message: cannot hold an empty name}
      - forbidden: [resources]
        when: admission.repeats_what_a_wildcard_covers
        message: cannot hold a wildcard beside what it covers
  NamedRuleWithOperations:
    formats: {scope: *scope, resourceNames: PATH_SEGMENT}
    checks: [checks: *ruleChecks, unique: resourceNames]
  MatchCondition:
    formats: {name: QUALIFIED_NAME}
  ValidatingAdmissionPolicySpec:
    checks:
      - required: [matchConstraints]
      - {in: matchConstraints, required: [resourceRules]}
      - {required: [validations], unless: {auditAnnotations: set}, message: is required without auditAnnotations}
      - {unique: auditAnnotations, by: [key]}
  Validation:
    formats: {reason: [Unauthorized, Forbidden, Invalid, RequestEntityTooLarge]}
  Variable:
    formats:
      name: {pattern: "[_a-zA-Z][_a-zA-Z0-9]*", mustBe: a CEL identifier}
  AuditAnnotation:
    formats: {key: admission.AUDIT_KEY}
  ParamKind:
    formats: {apiVersion: admission.API_VERSION, kind: {anyCase: LETTER_FIRST_LABEL}}
    checks: [required: [apiVersion, kind]]
  ParamRef:
    formats: {name: PATH_SEGMENT, parameterNotFoundAction: [Allow, Deny]}
    checks: [exactlyOne: [name, selector], required: [parameterNotFoundAction]]
  ValidatingAdmissionPolicyBindingSpec:
    formats: {policyName: DNS_SUBDOMAIN}
    checks:
      - required: [policyName, validationActions]
      - when: {validationActions: [Deny]}
        checks:
          - {forbidden: [validationActions], when: {validationActions: [Warn]}, message: cannot hold both Deny and Warn}
  MutatingAdmissionPolicySpec:
    defaults: [set: {failurePolicy: Fail}]
    formats: {failurePolicy: [Fail, Ignore], reinvocationPolicy: [Never, IfNeeded]}
    checks:
      - required: [matchConstraints, mutations, reinvocationPolicy]
      - {in: matchConstraints, required: [resourceRules]}
      - &cannotMutateDeletions
        in: matchConstraints.resourceRules[*]
        forbidden: [operations]
        when: {operations: [DELETE]}
        message: cannot hold DELETE, which leaves nothing to mutate
      - maxItems: {matchConditions: 64}
  Mutation:
    formats: {patchType: [ApplyConfiguration, JSONPatch]}
    checks:
      - required: [patchType]
      - {field: applyConfiguration, exactlyWith: {patchType: ApplyConfiguration}}
      - {field: jsonPatch, exactlyWith: {patchType: JSONPatch}}
  ApplyConfiguration: &expression
    checks: [required: [expression]]
  JSONPatch: *expression
  MutatingAdmissionPolicyBindingSpec:
    formats: {policyName: DNS_SUBDOMAIN}
    checks:
      - required: [policyName]
      - {<<: *cannotMutateDeletions, in: "matchResources.resourceRules[*]"}
