# What Crossplane's providers have in common. Each family's own file is merged over this one.
policy:
  defaultsComplete: true
  exempt: {groups: ["system:serviceaccounts:crossplane-system", "system:serviceaccounts:upbound-system"]}
  deletionLoses: the resource that it manages
  # A namespaced kind has no deletionPolicy. A list that names Delete outranks Orphan.
  deletionLosesWhen: >-
    'Delete' in object.spec.?managementPolicies.orValue([]) ||
    '*' in object.spec.?managementPolicies.orValue(['*']) &&
    (object.spec.?deletionPolicy.orValue('') != 'Orphan' || object.apiVersion.matches('\\.m\\.[^./]+\\.io/'))

sendsUpdatesWhen: object.?spec.?managementPolicies.orValue(['*']).exists(policy, policy in ['*', 'Update'])

knownAt:
  spec.forProvider: [status.atProvider, spec.initProvider]

answers:
  provider:
    enforcedBy: cloud
    message: cannot be changed without replacing the resource
    whenIgnored: Crossplane never replaces a resource, so the edit does not take effect and may hold up the others
    hint: &undo >-
      Keep the old value, or create a second resource under another name and move to it.
      If this undoes an edit that never took effect, waive it.
  externalName:
    enforcedBy: cloud
    message: is what Crossplane finds the resource by
    whenIgnored: the first resource is left behind, and Crossplane usually creates a second
    hint: *undo

everyKind:
  - {path: 'metadata.annotations["crossplane.io/external-name"]', answer: externalName}
