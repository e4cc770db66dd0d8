# Cluster API Provider GCP, for clusters on Compute Engine and for GKE.
admission: false
kinds:
  - {group: &group infrastructure.cluster.x-k8s.io, kind: GCPCluster, plural: gcpclusters, file: cluster.yaml}
  - {group: *group, kind: GCPClusterTemplate, plural: gcpclustertemplates, file: cluster.yaml}
  - {group: *group, kind: GCPMachine, plural: gcpmachines, file: machine.yaml}
  - {group: *group, kind: GCPMachineTemplate, plural: gcpmachinetemplates, file: machine.yaml}
  - {group: *group, kind: GCPMachinePool, plural: gcpmachinepools, file: machine.yaml}
  - {group: *group, kind: GCPManagedCluster, plural: gcpmanagedclusters, file: gke-cluster.yaml}
  - {group: *group, kind: GCPManagedClusterTemplate, plural: gcpmanagedclustertemplates, file: gke-cluster.yaml}
  - {group: *group, kind: GCPManagedControlPlane, plural: gcpmanagedcontrolplanes, file: gke-control-plane.yaml}
  - {group: *group, kind: GCPManagedControlPlaneTemplate, plural: gcpmanagedcontrolplanetemplates, file: gke-control-plane.yaml}
  - {group: *group, kind: GCPManagedMachinePool, plural: gcpmanagedmachinepools, file: gke-node-pool.yaml}
  - {group: *group, kind: GCPManagedMachinePoolTemplate, plural: gcpmanagedmachinepooltemplates, file: gke-node-pool.yaml}
