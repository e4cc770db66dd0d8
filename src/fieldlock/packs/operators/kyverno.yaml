# From pkg/validation/policy/generate.go.
# The lock on generate rules is in kyverno.py. Deleting a policy deletes what its synchronizing rules made from `data`,
# which counts as a loss only for the kinds that hold data.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kyverno-cluster-policy}
spec:
  match: {group: kyverno.io, kind: ClusterPolicy}
  upstream: {name: kyverno, version: v1.19.0}
  enforcedBy: webhookImmutable
  deletionLoses: the namespaces or claims that it generated, with their data
  deletionLosesWhen: >-
    object.spec.?rules.orValue([]).map(rule, rule.?generate.orValue({})).exists(generate,
      generate.?synchronize.orValue(false) && !generate.?orphanDownstreamOnPolicyDelete.orValue(false)
      && ([generate] + generate.?foreach.orValue([])).exists(made,
        made.?kind.orValue('') in ['Namespace', 'PersistentVolumeClaim'] && !has(made.clone)))
  defaults:
    - {path: "spec.rules[*].skipBackgroundRequests", value: true}
    - {path: "spec.rules[*].context[*].apiCall.method", value: GET, createParents: false}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kyverno-policy}
spec:
  match: {group: kyverno.io, kind: Policy}
  upstream: {name: kyverno, version: v1.19.0}
  enforcedBy: webhookImmutable
  deletionLoses: the namespaces or claims that it generated, with their data
  deletionLosesWhen: >-
    object.spec.?rules.orValue([]).map(rule, rule.?generate.orValue({})).exists(generate,
      generate.?synchronize.orValue(false) && !generate.?orphanDownstreamOnPolicyDelete.orValue(false)
      && ([generate] + generate.?foreach.orValue([])).exists(made,
        made.?kind.orValue('') in ['Namespace', 'PersistentVolumeClaim'] && !has(made.clone)))
  defaults:
    - {path: "spec.rules[*].skipBackgroundRequests", value: true}
    - {path: "spec.rules[*].context[*].apiCall.method", value: GET, createParents: false}
