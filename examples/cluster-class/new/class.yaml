apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: aks, namespace: fleet}
spec:
  infrastructure:
    templateRef: {apiVersion: &azure infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedClusterTemplate, name: aks}
  controlPlane:
    templateRef: {apiVersion: *azure, kind: AzureManagedControlPlaneTemplate, name: aks}
  workers:
    machinePools:
      - class: system
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: unused}
        infrastructure:
          templateRef: {apiVersion: *azure, kind: AzureManagedMachinePoolTemplate, name: system}
  variables:
    - name: size
      required: false
      schema:
        openAPIV3Schema: {type: string, default: D4s}
  patches:
    - name: pool-size
      definitions:
        - selector:
            apiVersion: *azure
            kind: AzureManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: ["*"]}}
          jsonPatches:
            - op: replace
              path: /spec/template/spec/sku
              valueFrom: {template: "Standard_{{ .size }}_v6"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedClusterTemplate
metadata: {name: aks, namespace: fleet}
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlaneTemplate
metadata: {name: aks, namespace: fleet}
spec:
  template:
    spec:
      version: v1.33.2
      location: westeurope
      identityRef: {kind: AzureClusterIdentity, name: fleet}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata: {name: system, namespace: fleet}
spec:
  template:
    spec: {name: system, mode: System, sku: Standard_D2s_v5}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: unused, namespace: fleet}
spec:
  template:
    spec: {format: cloud-config}
