apiVersion: v1
kind: ServiceAccount
metadata: {name: broker-operator, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: broker-operator}
rules:
  - {apiGroups: [example.com], resources: [brokers], verbs: [get, list, watch, patch]}
  - {apiGroups: [example.com], resources: [brokers/status], verbs: [patch]}
  - {apiGroups: [example.com], resources: [brokers/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, services], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
  # kopf watches namespaces, and registers the webhooks.
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: broker-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: broker-operator}
subjects:
  - {kind: ServiceAccount, name: broker-operator, namespace: default}
