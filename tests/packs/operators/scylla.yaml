object:
  apiVersion: scylla.scylladb.com/v1
  kind: ScyllaCluster
  spec:
    datacenter:
      name: east
      racks: [{name: a, members: 3, storage: {capacity: 100Gi}}, {name: b, members: 0, storage: {capacity: 1Gi}}]
refused:
  - {spec.datacenter.name: west}
  - {"spec.datacenter.racks[0].storage.capacity": 200Gi}
  - {"spec.datacenter.racks[0].storage.capacity": 102400Mi}
  - {"spec.datacenter.racks[0].storage.storageClassName": fast}
  - {"spec.datacenter.racks[0]": null}
  - {"spec.datacenter.racks[0].name": c}
  - {spec.exposeOptions.nodeService.type: LoadBalancer}
  - {spec.exposeOptions.broadcastOptions.nodes.type: ServiceLoadBalancerIngress}
  - {spec.exposeOptions.broadcastOptions.clients.type: ServiceLoadBalancerIngress}
accepted:
  - {spec.datacenter.racks: [{name: a, members: 1}], old: {spec.datacenter.racks: null}}
  - {"spec.datacenter.racks[0].members": 5, "spec.datacenter.racks[0].resources.limits.cpu": 4}
  - {"spec.datacenter.racks[1]": null}
  - {"spec.datacenter.racks[1]": {name: c, members: 1, storage: {capacity: 1Ti}}}
  - {spec.exposeOptions: {nodeService: {type: ClusterIP}, broadcastOptions: {nodes: {type: ServiceClusterIP}, clients: {type: ServiceClusterIP}}}, old: {spec.exposeOptions: {broadcastOptions: {}}}}
keeps: [{}]
---
object:
  apiVersion: scylla.scylladb.com/v1alpha1
  kind: ScyllaDBDatacenter
  spec:
    clusterName: main
    rackTemplate: {nodes: 1, scyllaDB: {storage: {capacity: 10Gi}}}
    racks: [{name: a}, {name: b, nodes: 0}]
refused:
  - {spec.clusterName: other}
  - {"spec.racks[0]": null}
  - {"spec.racks[0].scyllaDB.storage.capacity": 20Gi}
  - {spec.rackTemplate.scyllaDB.storage.capacity: 20Gi, at: spec.racks}
  - {spec.exposeOptions.nodeService.type: LoadBalancer}
  - {spec.exposeOptions.broadcastOptions.nodes.type: ServiceLoadBalancerIngress}
  - {spec.exposeOptions.broadcastOptions.clients.type: ServiceLoadBalancerIngress}
accepted:
  - {spec.racks: [{name: a}], old: {spec.racks: null}}
  - {"spec.racks[1]": null}
  - {"spec.racks[0].scyllaDB.storage.capacity": 10Gi}
  - {spec.exposeOptions: {nodeService: {type: ClusterIP}, broadcastOptions: {nodes: {type: PodIP}, clients: {type: PodIP}}}, old: {spec.exposeOptions: {broadcastOptions: {}}}}
keeps: [{}]
---
object:
  apiVersion: scylla.scylladb.com/v1alpha1
  kind: ScyllaDBCluster
  spec:
    datacenterTemplate: {racks: [{name: a}]}
    datacenters: [{name: east, racks: [{name: b}]}]
refused:
  - {spec.clusterName: other}
  - {spec.datacenterTemplate.scyllaDB.storage.capacity: 1Gi}
  - {spec.datacenterTemplate.rackTemplate.scyllaDB.storage.capacity: 1Gi}
  - {"spec.datacenterTemplate.racks[0].scyllaDB.storage.capacity": 1Gi}
  - {"spec.datacenters[0].scyllaDB.storage.capacity": 1Gi}
  - {"spec.datacenters[0].rackTemplate.scyllaDB.storage.capacity": 1Gi}
  - {"spec.datacenters[0].racks[0].scyllaDB.storage.capacity": 1Gi}
  - {spec.exposeOptions.nodeService.type: LoadBalancer}
  - {spec.exposeOptions.broadcastOptions.nodes.type: ServiceLoadBalancerIngress}
  - {spec.exposeOptions.broadcastOptions.clients.type: ServiceLoadBalancerIngress}
accepted:
  - {"spec.datacenters[0].racks[0].nodes": 3}
  - {spec.exposeOptions: {nodeService: {type: Headless}, broadcastOptions: {nodes: {type: PodIP}, clients: {type: PodIP}}}, old: {spec.exposeOptions: {broadcastOptions: {}}}}
---
object:
  apiVersion: scylla.scylladb.com/v1alpha1
  kind: ScyllaDBManagerTask
  spec: {type: Backup}
refused: [{spec.type: Repair}]
accepted: [{spec.backup.retention: 3}]
---
object:
  apiVersion: scylla.scylladb.com/v1alpha1
  kind: ScyllaDBMonitoring
  spec: {components: {prometheus: {}}}
refused: [{spec.components.prometheus.mode: External}]
accepted:
  - {spec.components.prometheus.mode: Managed}
  - {spec.components.prometheus: null}
---
object:
  apiVersion: scylla.scylladb.com/v1alpha1
  kind: NodeConfig
  spec: {localDiskSetup: {loopDevices: [{name: a, size: 1Gi}]}}
refused: [{"spec.localDiskSetup.loopDevices[0].size": 2Gi}]
accepted: [{"spec.localDiskSetup.loopDevices[0].size": 1024Mi}]
