# From webhook/resources in longhorn-manager.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-longhorn-volume}
spec:
  match: {group: longhorn.io, kind: Volume}
  upstream: {name: longhorn, version: v1.12.1}
  enforcedBy: webhook422
  exempt: {groups: ["system:serviceaccounts:longhorn-system"]}
  deletionLoses: the volume, with its data and snapshots
  hint: Create a second volume, and copy the data or restore a backup to it.
  defaults:
    - {path: spec.dataEngine, value: v1, over: empty}
  fields:
    - {path: spec.size, rule: noDecrease, compare: quantity, when: has(object.spec.size)}
    - path: spec.dataEngine
    - {path: spec.dataSource, compare: emptyIsAbsent}
    - {path: spec.cloneMode, rule: fixedIfBoth, compare: emptyIsAbsent}
    - {path: spec.backupCompressionMethod, rule: fixedIfBoth, compare: emptyIsAbsent, filled: {by: Longhorn}}
    - {path: spec.backupBlockSize, rule: fixedIfBoth, compare: quantity, filled: {by: Longhorn}}
    - path: spec.dataLocality
      when: "[oldObject, object].exists(side, side.spec.?dataLocality.orValue('') == 'strict-local')"
      severity: warning
      message: can change to or from strict-local only while the volume is detached
      hint: Stop the workload first.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-longhorn-snapshot}
spec:
  match: {group: longhorn.io, kind: Snapshot}
  upstream: {name: longhorn, version: v1.12.1}
  enforcedBy: webhook422
  deletionLoses: the snapshot
  fields:
    - {path: spec.volume, hint: Create a Snapshot of another name.}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-longhorn-backing-image}
spec:
  match: {group: longhorn.io, kind: BackingImage}
  upstream: {name: longhorn, version: v1.12.1}
  enforcedBy: webhook422
  hint: Create a BackingImage of another name.
  fields:
    - {path: spec.secret, rule: setOnce, compare: emptyIsAbsent}
    - {path: spec.secretNamespace, rule: setOnce, compare: emptyIsAbsent}
    - &source
      path: spec.sourceType
      severity: warning
      enforcedBy: controller
      message: the image is not fetched again for this
    - {<<: *source, path: spec.sourceParameters, compare: emptyIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-longhorn-node}
spec:
  match: {group: longhorn.io, kind: Node}
  upstream: {name: longhorn, version: v1.12.1}
  enforcedBy: webhook422
  fields:
    - {path: "spec.disks[*].diskType", rule: fixedIfBoth, hint: "Empty the disk and remove it, and then add it again."}
    - path: spec.disks[*]
      rule: noRemove
      when: >-
        oldObject.?spec.?disks.orValue({}).exists(name, disk,
          disk.?allowScheduling.orValue(false) && !(name in object.?spec.?disks.orValue({})))
      message: a disk cannot be removed while it allows scheduling
      hint: Turn allowScheduling off and evict its replicas in an earlier change.
