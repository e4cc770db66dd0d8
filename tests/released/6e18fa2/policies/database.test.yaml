apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: database}
spec:
  old:
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders}
    spec:
      region: eu-west-1
      zones: [a, b]
      storage: 20Gi
      tier: paid
      users: [{name: app, role: writer}]
  cases:
    - name: writing out the default engine changes nothing
      patch: {spec: {engine: postgres}}
      expect: unchanged
    - name: another region needs a new database
      patch: {spec: {region: us-east-1}}
      expect: replace
      paths: [spec.region]
    - name: zones may be reordered, storage may grow, a subnet may be given
      patch: {spec: {zones: [b, a], storage: 1Ti, subnet: private}}
      expect: update
    - name: a subnet cannot be taken away
      old: {spec: {subnet: private}}
      patch: {spec: {subnet: null}}
      expect: reject
      paths: [spec.subnet]
    - name: every broken rule is named
      patch: {spec: {engine: mysql, zones: [a], storage: 10Gi, tier: free, users: [{name: app, role: admin}]}}
      expect: reject
      paths: [spec.engine, spec.zones, spec.storage, spec.tier, "spec.users[0].role"]
