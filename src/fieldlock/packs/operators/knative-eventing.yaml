# From pkg/apis. The webhook answers 400, and Flux does not match its words, which start with a capital.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-eventing-broker}
spec:
  match: {group: eventing.knative.dev, kind: Broker}
  upstream: {name: knative-eventing, version: v1.22.2}
  enforcedBy: webhookPlain
  hint: Create a second broker, and move the sources and triggers to it. Deleting this one may drop undelivered events.
  fields:
    # What is left out gets the cluster's default, which may be the same value.
    - &defaulted {path: spec.config.name, rule: fixedIfBoth, filled: {by: Knative}}
    - {<<: *defaulted, path: spec.config.namespace}
    - {path: spec.config.kind, rule: fixedIfBoth}
    - {path: spec.config.apiVersion, rule: fixedIfBoth}
    - {<<: *defaulted, path: 'metadata.annotations["eventing.knative.dev/broker.class"]'}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-eventing-trigger}
spec:
  match: {group: eventing.knative.dev, kind: Trigger}
  upstream: {name: knative-eventing, version: v1.22.2}
  enforcedBy: webhookPlain
  fields:
    - {path: spec.broker, compare: emptyIsAbsent, onChange: replace}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-eventing-channel}
spec:
  match: {group: messaging.knative.dev, kind: Channel}
  upstream: {name: knative-eventing, version: v1.22.2}
  enforcedBy: webhookPlain
  hint: Create a second channel, and move the subscriptions to it. Deleting this one may drop undelivered events.
  fields:
    - {path: spec.channelTemplate, rule: fixedIfBoth, filled: {by: Knative}}
    - path: spec.delivery
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-eventing-subscription}
spec:
  match: {group: messaging.knative.dev, kind: Subscription}
  upstream: {name: knative-eventing, version: v1.22.2}
  enforcedBy: webhookPlain
  fields:
    - {path: spec.channel, compare: emptyIsAbsent, onChange: replace}
