# Kinds and fields that need Kubernetes 1.35 or later. For an older kind, the annotation `since` gives the release.
apiVersion: batch/v1
kind: Job
metadata: {name: train-NNN, annotations: {since: "1.35"}}
spec:
  template:
    spec:
      restartPolicy: Never
      hostnameOverride: train.example.com
      initContainers: [{name: fetch, image: "tools:1", restartPolicy: OnFailure}]
      containers:
        - name: train
          image: train:1
          restartPolicy: Never
          restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
          env: [{name: MODE, valueFrom: {fileKeyRef: {volumeName: work, path: train.env, key: MODE}}}]
          volumeMounts: [{name: model, mountPath: /model, subPath: weights}]
      volumes: [{name: work, emptyDir: {}}, {name: model, image: {reference: "model:1"}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: shared-NNN, annotations: {since: "1.36"}}
spec:
  driver: nic.example.com
  perDeviceNodeSelection: true
  pool: {name: fabric, generation: 1, resourceSliceCount: 1}
  devices:
    - name: nic-0
      nodeName: node-1
      allowMultipleAllocations: true
      capacity: {bandwidth: {value: 10G, requestPolicy: {default: 1G, validValues: [1G, 5G]}}}
      taints: [{key: example.com/degraded, effect: NoSchedule}]
      bindingConditions: [Attached]
      bindingFailureConditions: [Failed]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: label-NNN}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
  reinvocationPolicy: Never
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: label-NNN}
spec: {policyName: label}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: identity-NNN, annotations: {since: "1.37"}}
template:
  spec:
    containers: [{name: web, image: "web:1"}]
    volumes:
      - name: identity
        projected:
          sources:
            - clusterTrustBundle: {signerName: example.com/mesh, labelSelector: {}, path: ca.crt}
            - podCertificate: {signerName: example.com/mesh, keyType: ED25519, credentialBundlePath: tls.pem}
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: {name: "example.com:mesh:roots-NNN"}
spec:
  signerName: example.com/mesh
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBOjCB7aADAgECAhQ8CP/ZGMaN2q4hvRALk2UZbmZjhDAFBgMrZXAwEjEQMA4G
    A1UEAwwHZXhhbXBsZTAgFw0yNjEyMjkwNzQ2MDVaGA8yMTI2MTIwNTA3NDYwNVow
    EjEQMA4GA1UEAwwHZXhhbXBsZTAqMAUGAytlcAMhAJV++jI9W7rPensnxkJ6M49C
    ZsPE+yAWInQt9N6LJ2iRo1MwUTAdBgNVHQ4EFgQUbImZ23fUnbVOZpW6zAtkkD7m
    eWwwHwYDVR0jBBgwFoAUbImZ23fUnbVOZpW6zAtkkD7meWwwDwYDVR0TAQH/BAUw
    AwEB/zAFBgMrZXADQQAV8E47/pEfLLwYBg1fafXqEq8K1PD8EeEFIPMiNm1pJmOA
    KE+3Ea5N2hSOStXu/6XxFZOvettLP6DELkQxQigP
    -----END CERTIFICATE-----
---
apiVersion: certificates.k8s.io/v1
kind: PodCertificateRequest
metadata: {name: web-NNN}
spec:
  signerName: example.com/mesh
  podName: web
  podUID: pod-1
  serviceAccountName: web
  serviceAccountUID: account-1
  nodeName: node-1
  nodeUID: node-1
  stubPKCS10Request: |
    MH8wMwIBADAAMCowBQYDK2VwAyEA+fIsuyLlLeNYi6vil+byY0aWvgSyduo6sszzMOpSUAqgADAFBgMrZXADQQC4X94lAHWC06PS
    BS+IJNV4tDDR1NvTlRUrUJVs0YPA6HSLXmgtJkSbTIr+Speh/npqJuva9UwzX8Zxy2zJowkO
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: {name: drain-NNN}
spec:
  deviceSelector: {driver: gpu.example.com, pool: node-1}
  taint: {key: example.com/maintenance, effect: NoExecute}
---
apiVersion: storagemigration.k8s.io/v1
kind: StorageVersionMigration
metadata: {name: widgets-NNN}
spec: {resource: {group: example.com, resource: widgets}}
