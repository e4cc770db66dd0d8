# What `plan --sandbox` sends and sets that is the same each time. documents/templates.py fills in each $name.

flags:
  - --disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook
  # These would let one object of the input lock the others out, at a moment that depends on a cache.
  - --disable-admission-plugins=MutatingAdmissionPolicy,ValidatingAdmissionPolicy
  # Usage is counted by a controller, and none runs.
  - --disable-admission-plugins=ResourceQuota
  - --enable-priority-and-fairness=false
  - --egress-selector-config-file=egress.json

# Whatever else might dial out is sent to a socket that does not exist. Only etcd is reached directly.
egress:
  apiVersion: apiserver.k8s.io/v1beta1
  kind: EgressSelectorConfiguration
  egressSelections:
    - name: cluster
      connection: &nowhere {proxyProtocol: HTTPConnect, transport: {uds: {udsName: nowhere}}}
    - name: controlplane
      connection: *nowhere

# An object with no managers at all would have every field credited to one by the next apply.
no-managers:
  - manager: nobody
    operation: Update
    apiVersion: $version
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata": {"f:labels": {"f:fieldlock.dev/none": {}}}}

# The two markers, and the objects whose dry runs show whether admission has seen them.
storage-class:
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: $name
    annotations: {storageclass.kubernetes.io/is-default-class: "true"}
  provisioner: fieldlock.dev/none

priority-class:
  apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: $name}

claim:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: probe, namespace: $marker}
  spec:
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: 1Gi}}

pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: probe, namespace: $marker}
  spec:
    priorityClassName: $marker
    containers: [{name: probe, image: none}]
