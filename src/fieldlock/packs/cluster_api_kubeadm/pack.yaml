# Cluster API's kubeadm control plane and bootstrap providers.
admission: false
kinds:
  - {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, plural: kubeadmconfigs, file: config.yaml}
  - {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, plural: kubeadmconfigtemplates, file: config.yaml}
  - group: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlane
    plural: kubeadmcontrolplanes
    file: control-plane.yaml
    scale: true
  - group: controlplane.cluster.x-k8s.io
    kind: KubeadmControlPlaneTemplate
    plural: kubeadmcontrolplanetemplates
    file: control-plane.yaml

include:
  cluster-api-kubeadm-config:
    - {file: checks/config.yaml, at: spec}
  cluster-api-kubeadm-config-template:
    - &template-metadata {file: ../cluster_api_machines/checks/metadata.yaml, at: spec.template.metadata}
  cluster-api-kubeadm-control-plane:
    - {file: checks/config.yaml, at: spec.kubeadmConfigSpec}
    - {file: ../cluster_api_machines/checks/version.yaml, at: spec.version, kinds: [KubeadmControlPlane]}
    - {file: ../cluster_api_machines/checks/metadata.yaml, at: spec.machineTemplate.metadata}
    - {file: ../cluster_api_machines/checks/taints.yaml, at: spec.machineTemplate.taints, versions: [v1beta1]}
    - {file: ../cluster_api_machines/checks/taints.yaml, at: spec.machineTemplate.spec.taints, versions: [v1beta2]}
    - {file: ../cluster_api_machines/checks/naming.yaml, at: spec.machineNamingStrategy.template, versions: [v1beta1]}
    - {file: ../cluster_api_machines/checks/naming.yaml, at: spec.machineNaming.template, versions: [v1beta2]}
  cluster-api-kubeadm-control-plane-template:
    - {<<: *template-metadata, operations: [create]}

python:
  cluster-api-kubeadm-control-plane-template:
    checks:
      - function: template.spec_stays
        path: spec.template.spec
        operations: [update]
        message: cannot be changed after creation
        hint: Create a template under a new name, and refer to that one.
