apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: web-app
spec:
  description: A WebApp embeds plain resources. Their scale comes from a Size, and their image from the WebApp.
  match: {group: example.com, kind: WebApp}
  related:
    size: {group: example.com, kind: Size, name: object.spec.size}
  embedded:
    path: spec.resources
    kinds:
      - {kind: ConfigMap}
      - group: apps
        kind: Deployment
        readyWhen: >-
          object.status.observedGeneration >= object.metadata.generation
          && object.status.?availableReplicas.orValue(0) >= object.spec.replicas
  derive:
    - target: &deployment {group: apps, kind: Deployment}
      path: spec.replicas
      expression: related.size.spec.replicas
    - target: *deployment
      path: spec.template.spec.containers[*].image
      when: item.name == 'app'
      expression: object.spec.image
    - target: *deployment
      path: spec.template.spec.containers[*].resources.requests.memory
      expression: related.size.spec.memory
      rule: default
