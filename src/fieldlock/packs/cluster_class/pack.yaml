# Clusters and ClusterClasses, as Cluster API's webhooks judge them.
admission: false
kinds:
  - {group: cluster.x-k8s.io, kind: Cluster, plural: clusters, file: cluster.yaml}
  - {group: cluster.x-k8s.io, kind: ClusterClass, plural: clusterclasses, file: class.yaml}

include:
  cluster-class-cluster:
    - &taints {file: ../cluster_api_machines/checks/taints.yaml, at: spec.topology.controlPlane.taints}
    - {<<: *taints, at: "spec.topology.workers.machineDeployments[*].taints"}
    - {<<: *taints, at: "spec.topology.workers.machinePools[*].taints"}
  cluster-class-class:
    - {<<: *taints, at: spec.controlPlane.taints}
    - {<<: *taints, at: "spec.workers.machineDeployments[*].taints"}
    - {<<: *taints, at: "spec.workers.machinePools[*].taints"}

python:
  cluster-class-cluster:
    checks:
      - name: settings
        function: cluster_checks.settings
        path: spec.topology
        message: names must be unique, replicas left to an autoscaler, and metadata, strategies and health checks valid
      - name: topology-stays
        function: cluster_checks.topology_stays
        path: spec.topology
        operations: [update]
        message: cannot be added to a Cluster that exists, or removed from one
      - name: class-exists
        function: cluster_checks.class_exists
        path: spec.topology
        reads: &classes [[cluster.x-k8s.io, ClusterClass]]
        message: the class must exist for an update
      - name: fits-class
        function: cluster_checks.fits_class
        path: spec.topology
        reads: *classes
        message: the class must have the version, each worker class and each health check that is used
      - name: variables
        function: cluster_checks.variables
        path: spec.topology.variables
        reads: *classes
        message: variables and overrides must fit the class's schemas
      - name: version-step
        function: cluster_checks.version_step
        path: spec.topology.version
        operations: [update]
        reads: *classes
        message: cannot be lowered, or skip a minor version unless the class plans the steps
      - name: class-move
        function: cluster_checks.class_move
        path: spec.topology
        operations: [update]
        reads: *classes
        message: a Cluster can move only to a class whose templates are of the same kinds

  cluster-class-class:
    checks:
      - name: settings
        function: class_checks.settings
        path: spec
        message: worker classes must be unique, and metadata, rollout strategies and health checks must be valid
      - name: templates
        function: class_checks.templates
        path: spec
        message: each reference must name a template
      - name: naming
        function: class_checks.naming
        path: spec
        message: a naming template must give a valid name
      - name: versions
        function: class_checks.versions
        path: spec.kubernetesVersions
        message: must be in order, and skip no minor version
      - name: variables
        function: schema_checks.variables
        path: spec.variables
        message: each needs a name of its own and a valid schema
      - name: patches
        function: patch_checks.patches
        path: spec.patches
        message: selectors must match a template, and operations and Go templates must be valid
      - name: compatible
        function: class_checks.compatible
        path: spec
        operations: [update]
        message: templates must keep their group and kind, except bootstrap templates
        hint: Make a new class for new Clusters.
      - name: still-used
        function: class_checks.keeps_what_is_used
        path: spec
        operations: [update]
        reads: &clusters [[cluster.x-k8s.io, Cluster]]
        message: cannot drop a worker class, a version or a health check that a Cluster uses
      - name: in-use
        function: class_checks.not_in_use
        path: metadata.name
        operations: [delete]
        reads: *clusters
        enforcedBy: webhookPlain
        message: cannot be deleted while a Cluster uses it
      - name: no-clusters
        function: class_checks.has_clusters
        path: spec
        operations: [update]
        reads: *clusters
        severity: warning
        atAdmission: false
        message: what a class generates is checked only for the Clusters in the input
