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

python:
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
