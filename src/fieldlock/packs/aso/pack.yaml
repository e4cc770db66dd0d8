# Azure Service Operator objects, alone or embedded in the AzureASOManaged kinds of Cluster API Provider Azure.
admission: true
kinds:
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    plural: azureasomanagedclusters
    file: infrastructure.yaml
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    plural: azureasomanagedcontrolplanes
    file: control-plane.yaml
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    plural: azureasomanagedmachinepools
    file: machine-pool.yaml
  - group: resources.azure.com
    kind: ResourceGroup
    plural: resourcegroups
    file: resource-group.yaml
  - group: containerservice.azure.com
    kind: ManagedCluster
    plural: managedclusters
    file: managed-cluster.yaml
  - group: containerservice.azure.com
    kind: ManagedClustersAgentPool
    plural: managedclustersagentpools
    file: agent-pool.yaml

python:
  aso-infrastructure:
    lifecycle: &owner-lifecycle
      pause:
        reason: mutators.pause_reason
        annotations: {serviceoperator.azure.com/reconcile-policy: skip}
        untilPaused: {clusterctl.cluster.x-k8s.io/block-move: "true"}
        reads: [&Cluster [cluster.x-k8s.io, Cluster]]
      goesWithParent: checks.goes_with_its_cluster
      spares: checks.leaves_azure_alone
    checks:
      - &own-names
        name: embedded-twice
        function: fleet.embeds_its_own_names
        path: spec.resources
        atAdmission: false
        message: cannot embed an object that another owner in the namespace embeds
        hint: Give it a name of its own.
    mutators:
      - &check-cluster {name: cluster, function: related.check_cluster, reads: [*Cluster]}

  aso-control-plane:
    lifecycle: *owner-lifecycle
    checks: [*own-names]
    mutators:
      - *check-cluster
      - function: mutators.kubernetes_version
        target: &managed-cluster {group: containerservice.azure.com, kind: ManagedCluster}
        path: spec.kubernetesVersion
        source: AzureASOManagedControlPlane spec.version, without its v
      - function: mutators.service_cidr
        target: *managed-cluster
        path: spec.networkProfile.serviceCidr
        source: Cluster spec.clusterNetwork.services.cidrBlocks[0]
        reads: [*Cluster]
      - function: mutators.pod_cidr
        target: *managed-cluster
        path: spec.networkProfile.podCidr
        source: Cluster spec.clusterNetwork.pods.cidrBlocks[0]
        reads: [*Cluster]
      - function: mutators.agent_pool_profiles
        target: *managed-cluster
        path: spec.agentPoolProfiles
        source: the cluster's AzureASOManagedMachinePools, until the cluster is created
        reads:
          - *Cluster
          - &MachinePool [cluster.x-k8s.io, MachinePool]
          - [infrastructure.cluster.x-k8s.io, AzureASOManagedMachinePool]
          - [containerservice.azure.com, ManagedCluster]
          - &AgentPool [containerservice.azure.com, ManagedClustersAgentPool]
      - function: mutators.credentials
        target: *managed-cluster
        path: spec.operatorSpec.secrets
        source: Cluster metadata.name, unless credentials are written
        reads: [*Cluster]

  aso-machine-pool:
    lifecycle: *owner-lifecycle
    checks:
      - *own-names
      - &system-pool
        name: last-system-pool
        function: fleet.owner_keeps_a_system_pool
        path: spec.resources
        operations: [update, delete]
        atAdmission: false
        message: a cluster's last System pool cannot be deleted or made a User pool
        hint: Add another System pool first.
    mutators:
      - *check-cluster
      - function: mutators.orchestrator_version
        target: &agent-pool {group: containerservice.azure.com, kind: ManagedClustersAgentPool}
        path: spec.orchestratorVersion
        source: MachinePool spec.template.spec.version, without its v
        reads: [*MachinePool]
      - name: replicas-managed-by
        function: mutators.replicas_managed_by
        reads: [*MachinePool]
        annotates: [*MachinePool]
      - function: mutators.count
        target: *agent-pool
        path: spec.count
        source: MachinePool spec.replicas, except in an autoscaled pool that exists
        reads: [*MachinePool, *AgentPool]

  aso-resource-group:
    lifecycle: &resource-lifecycle {spares: checks.leaves_azure_alone}

  aso-managed-cluster:
    lifecycle: *resource-lifecycle
    checks:
      - function: checks.no_downgrade
        path: spec.kubernetesVersion
        operations: [update]
        severity: warning
        message: cannot be lowered
      - &upgrade
        name: skipped-minor-version
        function: checks.no_skipped_minor
        path: spec.kubernetesVersion
        operations: [update]
        severity: warning
        atAdmission: false
        message: should go up by one minor version at a time

  aso-agent-pool:
    lifecycle: *resource-lifecycle
    checks:
      - {<<: *system-pool, function: fleet.agent_pool_keeps_a_system_pool, path: spec.mode, severity: warning}
      - <<: *upgrade
        name: pool-version
        function: fleet.agent_pool_follows_its_cluster
        path: spec.orchestratorVersion
        operations: [create, update]
        message: should not be lowered, nor be later than the ManagedCluster's
