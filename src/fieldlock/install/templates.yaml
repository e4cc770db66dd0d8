# The objects that `fieldlock manifests` and `fieldlock sandbox` apply. documents/templates.py fills in each $name.

namespace:
  apiVersion: v1
  kind: Namespace
  metadata:
    name: $name
    labels:
      app.kubernetes.io/name: fieldlock
      pod-security.kubernetes.io/enforce: restricted
      pod-security.kubernetes.io/warn: restricted

config-map:
  apiVersion: v1
  kind: ConfigMap
  metadata: &metadata
    name: $name
    namespace: $namespace
    labels: &labels
      app.kubernetes.io/name: fieldlock
  data: $data

tls-secret:
  apiVersion: v1
  kind: Secret
  metadata: *metadata
  type: kubernetes.io/tls
  data:
    tls.crt: $certificate
    tls.key: $key
    ca.crt: $authority

# An authority of its own, so that a renewed certificate is trusted while pods still serve the old one.
cert-manager:
  - apiVersion: cert-manager.io/v1
    kind: Issuer
    metadata: {name: fieldlock-self-signed, namespace: $namespace, labels: *labels}
    spec:
      selfSigned: {}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: fieldlock-ca, namespace: $namespace, labels: *labels}
    spec:
      isCA: true
      commonName: fieldlock CA
      secretName: fieldlock-ca
      duration: 87600h
      privateKey: {algorithm: ECDSA, rotationPolicy: Never}
      issuerRef: {name: fieldlock-self-signed}
  - apiVersion: cert-manager.io/v1
    kind: Issuer
    metadata: {name: fieldlock-ca, namespace: $namespace, labels: *labels}
    spec:
      ca: {secretName: fieldlock-ca}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: *metadata
    spec:
      secretName: $secret
      dnsNames: [$host]
      usages: [digital signature, server auth]
      privateKey: {algorithm: ECDSA, rotationPolicy: Always}
      issuerRef: {name: fieldlock-ca}

service-account:
  apiVersion: v1
  kind: ServiceAccount
  metadata: *metadata

# A Role or a ClusterRole, and its binding.
role:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: $kind
    metadata: *metadata
    rules: $rules
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ${kind}Binding
    metadata: *metadata
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: $kind, name: $name}
    subjects:
      - {kind: ServiceAccount, name: $account, namespace: $account_namespace}

service:
  apiVersion: v1
  kind: Service
  metadata: *metadata
  spec:
    selector:
      app.kubernetes.io/name: fieldlock
      app.kubernetes.io/component: webhook
    ports:
      - {name: https, port: 443, targetPort: https}

# Two replicas that meet the restricted Pod Security level, of which one always stays.
workload:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: *metadata
    spec:
      replicas: 2
      selector: &selector
        matchLabels: &pod-labels
          app.kubernetes.io/name: fieldlock
          app.kubernetes.io/component: $component
      strategy:
        rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
      template:
        metadata:
          labels: *pod-labels
          annotations: $annotations
        spec:
          serviceAccountName: $name
          nodeSelector:
            kubernetes.io/os: linux
          terminationGracePeriodSeconds: 30
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: *selector
          containers:
            - name: $component
              command: [fieldlock]
              image: $image
              args: $args
              ports:
                - {name: $port_name, containerPort: $port}
              startupProbe:
                httpGet: {path: /healthz, port: $port_name, scheme: $scheme}
                periodSeconds: 2
                timeoutSeconds: 3
                failureThreshold: 60
              readinessProbe:
                httpGet: {path: /readyz, port: $port_name, scheme: $scheme}
                periodSeconds: 5
                timeoutSeconds: 3
                failureThreshold: 3
              livenessProbe:
                httpGet: {path: /healthz, port: $port_name, scheme: $scheme}
                periodSeconds: 10
                timeoutSeconds: 3
                failureThreshold: 6
              env:
                - name: POD_IP
                  valueFrom:
                    fieldRef: {fieldPath: status.podIP}
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts: $mounts
          volumes: $volumes
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: *metadata
    spec:
      maxUnavailable: 1
      selector: *selector
      unhealthyPodEvictionPolicy: AlwaysAllow

webhook-configurations:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata:
      name: $name
      labels: *labels
      annotations: $annotations
    webhooks: $mutating
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata:
      name: $name
      labels: *labels
      annotations: $validating_annotations
    webhooks: $validating

# What all of their webhooks have in common.
webhook:
  name: $name.fieldlock.dev
  clientConfig: $client_config
  rules: $rules
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: $excluded}
  # A lock on one version of a kind must not be avoidable by writing another.
  matchPolicy: Equivalent
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: $failure_policy
  timeoutSeconds: $timeout

# The delete guard, for labelled objects of any kind.
guard-objects:
  rules: $rules
  objectSelector:
    matchLabels: $label
  matchConditions:
    # Left out by the API server itself, so that Pods can be deleted even while the webhook is down.
    - name: kind-is-guarded
      expression: "!((request.resource.group + '/' + request.resource.resource) in $unguarded)"

# The delete guard, for what would take labelled objects with it.
guard-namespaces-and-crds:
  rules:
    - {apiGroups: [""], apiVersions: ["*"], resources: [namespaces], operations: [DELETE]}
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [customresourcedefinitions]
      operations: [DELETE]
  # It takes one request for each kind in the cluster, and such deletions are rare.
  timeoutSeconds: 30

# The guard by kind, for the deletions that appliers ask for.
guard-kinds:
  rules: $rules
  objectSelector:
    matchExpressions:
      - {key: $label, operator: NotIn, values: [$opted_out]}
  matchConditions: $conditions

# The sandbox's way to tell that a configuration is in force: a webhook that has no server, and the one object for
# whose deletion it is called.
probe-webhook:
  name: $name.fieldlock.dev
  clientConfig: {url: $url/$name}
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [podtemplates], operations: [DELETE]}
  objectSelector:
    matchLabels: {fieldlock.dev/probe: $name}
  admissionReviewVersions: [v1]
  sideEffects: None

probe-object:
  apiVersion: v1
  kind: PodTemplate
  metadata:
    name: $name
    namespace: default
    labels: {fieldlock.dev/probe: $name}
  template:
    spec:
      containers:
        - {name: probe, image: probe}
