# From pkg/apis/serving/v1. The webhook answers 400, and Flux does not match its words, which start with a capital.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-serving-service}
spec:
  match: {group: serving.knative.dev, kind: Service}
  upstream: {name: knative-serving, version: v1.23.0}
  enforcedBy: webhookPlain
  defaults:
    - {path: "spec.template.spec.containers[*].ports[*].protocol", value: TCP}
  fields:
    - path: spec.template
      compare: [quantity, emptyIsAbsent]
      when: >-
        object.spec.?template.?metadata.?name.orValue('') != ''
        && object.spec.?template.?metadata.?name == oldObject.spec.?template.?metadata.?name
      message: cannot be changed while the template names the same revision
      hint: Change spec.template.metadata.name too, or leave it out.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-serving-configuration}
spec:
  match: {group: serving.knative.dev, kind: Configuration}
  upstream: {name: knative-serving, version: v1.23.0}
  enforcedBy: webhookPlain
  defaults:
    - {path: "spec.template.spec.containers[*].ports[*].protocol", value: TCP}
  fields:
    - path: spec.template
      compare: [quantity, emptyIsAbsent]
      when: >-
        object.spec.?template.?metadata.?name.orValue('') != ''
        && object.spec.?template.?metadata.?name == oldObject.spec.?template.?metadata.?name
      message: cannot be changed while the template names the same revision
      hint: Change spec.template.metadata.name too, or leave it out.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-knative-serving-revision}
spec:
  match: {group: serving.knative.dev, kind: Revision}
  upstream: {name: knative-serving, version: v1.23.0}
  enforcedBy: webhookPlain
  fields:
    - {path: spec, compare: [quantity, emptyIsAbsent], hint: Change the Service or Configuration that made it.}
