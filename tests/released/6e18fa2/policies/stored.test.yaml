apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: stored}
spec:
  old:
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders, uid: 11111111-1111-1111-1111-111111111111, resourceVersion: "81"}
    spec: {engine: postgres, region: eu-west-1, storage: 20Gi}
  cases:
    - {name: a stored object can be patched, patch: {spec: {storage: 20480Mi}}, expect: update, warnings: []}
