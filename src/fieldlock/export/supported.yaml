# Everything in a policy that the export understands: it either enforces it, or lists it with a reason of its own.
# A rule that uses any other key or value is listed as not exported. Add to this only together with the CEL for it.
#
# Each map is a type of fieldlock.policy. A key with a list supports only those values; any other supports all.

Policy: {name, spec, origin, pack, of_family, partial, python_checks, mutators, lifecycle}
Lifecycle: {pause, goesWithParent, spares}
Pause: {reason, annotations, untilPaused, reads}

PolicySpec:
  <<: {description, match, when, waivable, hint, exempt, deletionLoses, defaultsComplete, sensitive, params, related,
       defaults, fields, checks, embedded, derive, overrides, upstream, deletionLosesWhen, whenIgnored}
  onChange: [reject, replace]
  enforcedBy: &enforcers [fieldlock, crd, webhook422, webhook403, webhookImmutable, webhookPlain, controller, cloud]
Upstream: {name, version}
Match: {group, kind, versions, template}
Exemption: {users, groups}
Related: {group, kind, name, where, namespace, allNamespaces}
Embedded: {path, kinds, deletionLoses}
EmbeddedKind: {group, kind, resource, readyWhen}
Override: {pack, policy, upstream, kind, rule, enabled, severity, onChange, exempt, waivable, params}

Default:
  <<: &entry {name, enabled, when, kinds, versions, path}
  value:
  expression:
  createParents:
  over: [absent, empty, anything]

Field:
  <<: &rule
    <<: [*entry, {message, hint, exempt, whenIgnored}]
    enforcedBy: *enforcers
    severity: [error, warning]
    onChange: [reject, replace]
  rule: [immutable, setOnce, noRemove, unsetOnly, fixedIfBoth, oneWay, noDecrease, appendOnly, mutable]
  compare: [exact, emptyIsAbsent, unordered, set, quantity, duration, semver, ignoreCase, ignoreSpaces]
  refuse:
  enum:
  filled:
  sensitive:
Transition: {from, to}
Filled: {by, when: [absent, empty]}

Check:
  <<: [*rule, {expression, messageExpression}]
  onChange: [reject, replace, invalid]
  operations: &operations [create, update, delete]

PythonCheck: {<<: [*rule, {function, reads, atAdmission, compares}], operations: *operations}
Derive: {<<: [*rule, {target, expression, value, sensitive}], rule: [require, default]}
DeriveTarget: {group, kind, name}

# A key, an index, and [*] or [KEY].
path steps: [str, int, Items]
