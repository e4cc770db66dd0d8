object:
  apiVersion: kubevirt.io/v1
  kind: VirtualMachine
  spec:
    instancetype: {name: small, revisionName: one}
    preference: {name: linux, revisionName: one}
    dataVolumeTemplates: [{metadata: {name: root}, spec: {storage: {resources: {requests: {storage: 10Gi}}}}}]
refused:
  - {spec.instancetype.name: large}
  - {spec.preference.name: windows}
warned:
  - {"spec.dataVolumeTemplates[0].spec.storage.resources.requests.storage": 20Gi}
  - {"spec.dataVolumeTemplates[0].spec.source.blank": {}}
accepted:
  - {spec.instancetype: {name: large}}
  - {spec.preference.name: windows, old: {spec.preference.revisionName: null}}
  - {spec.instancetype: null}
  - {"spec.dataVolumeTemplates[0].spec.storage.resources.requests.storage": 10240Mi}
  - {"spec.dataVolumeTemplates[0].spec.storage.resources.requests.storage": 20Gi, "spec.dataVolumeTemplates[0].metadata.name": root2}
loses: [{}]
keeps: [{spec.dataVolumeTemplates: null}]
---
object:
  apiVersion: kubevirt.io/v1
  kind: VirtualMachineInstance
  spec: {domain: {memory: {guest: 1Gi}}}
refused: [{spec.domain.memory.guest: 2Gi}]
accepted: [{spec.domain.memory.guest: 1024Mi}]
---
object:
  apiVersion: kubevirt.io/v1
  kind: VirtualMachineInstanceMigration
  spec: {vmiName: a}
refused: [{spec.vmiName: b}]
accepted: [{metadata.labels: {team: shop}}]
---
object:
  apiVersion: pool.kubevirt.io/v1beta1
  kind: VirtualMachinePool
  spec: {selector: {matchLabels: {a: b}}}
refused: [{spec.selector.matchLabels.a: c}]
accepted: [{spec.replicas: 3}]
---
object:
  apiVersion: snapshot.kubevirt.io/v1beta1
  kind: VirtualMachineSnapshot
  spec: {source: {name: a}, failureDeadline: 5m}
refused: [{spec.source.name: b}]
accepted: [{spec.failureDeadline: 5m0s}]
loses: [{}]
keeps: [{spec.deletionPolicy: Retain}]
---
object:
  apiVersion: snapshot.kubevirt.io/v1beta1
  kind: VirtualMachineRestore
  spec: {virtualMachineSnapshotName: a}
refused: [{spec.virtualMachineSnapshotName: b}]
accepted: [{spec.patches: [], spec.targetReadinessPolicy: WaitGracePeriod}]
---
object:
  apiVersion: export.kubevirt.io/v1beta1
  kind: VirtualMachineExport
  spec: {ttlDuration: 1h}
refused: [{spec.ttlDuration: 2h}]
accepted: [{spec.ttlDuration: 60m}]
