apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: database}
spec:
  match: {group: example.com, kind: Database}
  deletionLoses: the database and its data
  defaults:                                   # applied to both sides before they are compared
    - {path: spec.engine, value: postgres}
    - {path: spec.dbName, expression: object.metadata.name}
  fields:
    - path: spec.engine                       # no change, no set, no unset
    - {path: spec.region, onChange: replace}
    - {path: spec.subnet, rule: setOnce}
    - {path: spec.zones, compare: unordered}
    - {path: spec.storage, rule: noDecrease, compare: quantity}
    - path: spec.users[name].role             # list items paired by their name
  checks:                                     # one that reads oldObject runs on updates only
    - path: spec.tier
      expression: "oldObject.spec.?tier.orValue('') != 'paid' || object.spec.?tier.orValue('') == 'paid'"
      message: a paid database cannot go back to a free tier
