# From pkg/api/scylla/validation. A capacity is compared as text, so the same size in other units is refused.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-scylla-scylla-cluster}
spec:
  match: {group: scylla.scylladb.com, kind: ScyllaCluster}
  upstream: {name: scylla, version: v1.21.1}
  enforcedBy: webhook422
  hint: Add a second datacenter with the new settings, and then decommission this one.
  defaults:
    - {path: spec.exposeOptions.nodeService, value: {type: ClusterIP}, createParents: false}
    - {path: spec.exposeOptions.broadcastOptions.nodes, value: {type: ServiceClusterIP}, createParents: false}
    - {path: spec.exposeOptions.broadcastOptions.clients, value: {type: ServiceClusterIP}, createParents: false}
  fields:
    - path: spec.datacenter.name
    - path: spec.datacenter.racks[name].storage
      hint: Add a rack with the new storage, scale this one down to 0, and then remove it.
    - path: spec.datacenter.racks[name]
      rule: noRemove
      when: >-
        oldObject.spec.?datacenter.?racks.orValue([]).exists(old, old.?members.orValue(0) != 0
          && !object.spec.?datacenter.?racks.orValue([]).exists(rack, rack.name == old.name))
      message: a rack cannot be removed or renamed while it has members
      hint: Scale it down to 0 in an earlier change.
    - path: spec.exposeOptions.nodeService.type
    - path: spec.exposeOptions.broadcastOptions.nodes.type
    - path: spec.exposeOptions.broadcastOptions.clients.type
  checks:
    - name: deletion
      path: spec
      operations: [delete]
      severity: warning
      expression: "false"
      message: its claims stay behind, but an object of another name does not find them, and starts empty
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-scylla-scylladb-datacenter}
spec:
  match: {group: scylla.scylladb.com, kind: ScyllaDBDatacenter}
  upstream: {name: scylla, version: v1.21.1}
  enforcedBy: webhook422
  hint: Add a second datacenter with the new settings, and then decommission this one.
  defaults:
    - {path: spec.exposeOptions.nodeService, value: {type: ClusterIP}, createParents: false}
    - {path: spec.exposeOptions.broadcastOptions.nodes, value: {type: PodIP}, createParents: false}
    - {path: spec.exposeOptions.broadcastOptions.clients, value: {type: PodIP}, createParents: false}
  fields:
    - path: spec.clusterName
    - path: spec.racks[name]
      rule: noRemove
      when: >-
        oldObject.spec.?racks.orValue([]).exists(old,
          old.?nodes.or(oldObject.spec.?rackTemplate.?nodes).orValue(0) != 0
          && !object.spec.?racks.orValue([]).exists(rack, rack.name == old.name))
      message: a rack cannot be removed or renamed while it has nodes
      hint: Scale it down to 0 in an earlier change.
    - path: spec.exposeOptions.nodeService.type
    - path: spec.exposeOptions.broadcastOptions.nodes.type
    - path: spec.exposeOptions.broadcastOptions.clients.type
  checks:
    - name: rack-storage
      path: spec.racks
      expression: >-
        object.spec.?racks.orValue([]).all(rack, oldObject.spec.?racks.orValue([]).all(old, old.name != rack.name
          || rack.?scyllaDB.?storage.or(object.spec.?rackTemplate.?scyllaDB.?storage)
            == old.?scyllaDB.?storage.or(oldObject.spec.?rackTemplate.?scyllaDB.?storage)))
      message: a rack's storage cannot be changed, whether it is the rack's own or that of rackTemplate
      hint: Add a rack with the new storage, scale this one down to 0, and then remove it.
    - name: deletion
      path: spec
      operations: [delete]
      severity: warning
      expression: "false"
      message: its claims stay behind, but an object of another name does not find them, and starts empty
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-scylla-scylladb-cluster}
spec:
  match: {group: scylla.scylladb.com, kind: ScyllaDBCluster}
  upstream: {name: scylla, version: v1.21.1}
  enforcedBy: webhook422
  hint: Create a second cluster, and move the data to it.
  defaults:
    - {path: spec.exposeOptions.nodeService, value: {type: Headless}, createParents: false}
    - {path: spec.exposeOptions.broadcastOptions.nodes, value: {type: PodIP}, createParents: false}
    - {path: spec.exposeOptions.broadcastOptions.clients, value: {type: PodIP}, createParents: false}
  fields:
    - path: spec.clusterName
    - path: spec.datacenterTemplate.scyllaDB.storage
    - path: spec.datacenterTemplate.rackTemplate.scyllaDB.storage
    - path: spec.datacenterTemplate.racks[name].scyllaDB.storage
    - path: spec.datacenters[name].scyllaDB.storage
    - path: spec.datacenters[name].rackTemplate.scyllaDB.storage
    - path: spec.datacenters[name].racks[name].scyllaDB.storage
    - path: spec.exposeOptions.nodeService.type
    - path: spec.exposeOptions.broadcastOptions.nodes.type
    - path: spec.exposeOptions.broadcastOptions.clients.type
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-scylla-scylladb-manager-task}
spec:
  match: {group: scylla.scylladb.com, kind: ScyllaDBManagerTask}
  upstream: {name: scylla, version: v1.21.1}
  enforcedBy: webhook422
  fields:
    - {path: spec.type, onChange: replace, enum: [Backup, Repair]}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-scylla-scylladb-monitoring}
spec:
  match: {group: scylla.scylladb.com, kind: ScyllaDBMonitoring}
  upstream: {name: scylla, version: v1.21.1}
  enforcedBy: webhook422
  defaults:
    - {path: spec.components.prometheus.mode, value: Managed, createParents: false}
  fields:
    - {path: spec.components.prometheus.mode, rule: fixedIfBoth, hint: Create a ScyllaDBMonitoring of another name.}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-scylla-node-config}
spec:
  match: {group: scylla.scylladb.com, kind: NodeConfig}
  upstream: {name: scylla, version: v1.21.1}
  enforcedBy: webhook422
  fields:
    - {path: "spec.localDiskSetup.loopDevices[name].size", compare: quantity, hint: Add a loop device of another name.}
