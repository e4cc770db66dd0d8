# AKS control planes and pools, as Cluster API Provider Azure judges them.
admission: true
kinds:
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    plural: azuremanagedcontrolplanes
    file: control-plane.yaml
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    plural: azuremanagedcontrolplanetemplates
    file: control-plane.yaml
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    plural: azuremanagedmachinepools
    file: machine-pool.yaml
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePoolTemplate
    plural: azuremanagedmachinepooltemplates
    file: machine-pool.yaml
  - group: cluster.x-k8s.io
    kind: MachinePool
    plural: machinepools
    file: machine-pool-version.yaml
    scale: true

include:
  aks-control-plane-values:
    - {file: checks/control-plane.yaml, at: spec}
    - file: ../cluster_api_azure/checks/ssh-key.yaml
      at: spec.sshPublicKey
      kinds: [AzureManagedControlPlane]
      operations: [create]
  aks-control-plane-in-cluster:
    - {file: ../cluster_api_azure/checks/private-endpoints.yaml, at: spec.virtualNetwork.subnet}
  aks-machine-pool:
    - {file: checks/machine-pool.yaml, at: spec, operations: [create]}

python:
  aks-control-plane:
    checks:
      - &upgrade
        name: skipped-minor-version
        function: upgrades.control_plane_skips_none
        path: spec.version
        kinds: [AzureManagedControlPlane]
        operations: [update]
        severity: warning
        enforcedBy: cloud
        atAdmission: false
        message: should go up by one minor version at a time
  aks-control-plane-values:
    checks:
      - name: cluster-network
        function: cluster_network.suits_the_cluster
        path: spec.dnsServiceIP
        atAdmission: false
        message: the Cluster may have one range for pods and one for services, which must hold this address
  aks-machine-pool-version:
    checks:
      - <<: *upgrade
        name: pool-version
        function: upgrades.pool_follows_its_control_plane
        path: spec.template.spec.version
        kinds: []
        operations: [create, update]
        message: should not be lowered, nor be later than the AKS control plane's
  aks-machine-pool:
    checks:
      - name: last-system-pool
        function: last_system_pool.keep_a_system_pool
        path: spec.mode
        kinds: [AzureManagedMachinePool]
        operations: [update, delete]
        reads: [[cluster.x-k8s.io, Cluster], [infrastructure.cluster.x-k8s.io, AzureManagedMachinePool]]
        message: a cluster's last System pool cannot be deleted or made a User pool
        hint: Add another System pool first.
