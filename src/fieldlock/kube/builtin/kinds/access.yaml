# Roles and their bindings.
include: [labels]

kinds:
  Role: {name: PATH_SEGMENT}
  ClusterRole: {name: PATH_SEGMENT}
  RoleBinding: &binding
    name: PATH_SEGMENT
    locks:
      - path: roleRef
        remedy: give the binding a new name, or delete it and create it again; `kubectl auth reconcile` does the latter
  ClusterRoleBinding: *binding

types:
  Role:
    checks:
      - {in: "rules[*]", forbidden: [nonResourceURLs], message: can be set only in a ClusterRole}
  PolicyRule:
    checks:
      - {required: [apiGroups, resources], unless: {nonResourceURLs: set}}
      - forbidden: [nonResourceURLs]
        when: [apiGroups: set, resources: set, resourceNames: set]
        message: cannot be in the same rule as resources
  AggregationRule:
    checks: [required: [clusterRoleSelectors]]
  RoleBinding:
    checks:
      - {in: roleRef, required: [kind], message: "must be one of Role, ClusterRole"}
      - {in: roleRef, formats: {kind: [Role, ClusterRole]}}
  ClusterRoleBinding:
    checks:
      - {in: roleRef, required: [kind], message: must be one of ClusterRole}
      - {in: roleRef, formats: {kind: [ClusterRole]}}
      - in: subjects[*]
        required: [namespace]
        when: {kind: [ServiceAccount]}
        message: is required for a ServiceAccount in a ClusterRoleBinding
  RoleRef:
    formats: {apiGroup: [rbac.authorization.k8s.io], name: PATH_SEGMENT}
  Subject:
    defaults:
      - {set: {apiGroup: rbac.authorization.k8s.io}, when: {kind: [User, Group]}}
    formats: {kind: [ServiceAccount, User, Group]}
    checks:
      - required: [kind]
      - when: {kind: [ServiceAccount]}
        checks:
          - {forbidden: [apiGroup], message: must be empty for this kind}
          - formats: {name: DNS_SUBDOMAIN}
      - forbidden: [apiGroup]
        unless: [kind: [ServiceAccount], apiGroup: [rbac.authorization.k8s.io]]
        message: must be rbac.authorization.k8s.io for this kind
