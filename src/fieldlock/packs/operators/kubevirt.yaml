# From the admitters of virt-api. A VirtualMachine's dataVolumeTemplates are checked in kubevirt.py.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine}
spec:
  match: {group: kubevirt.io, kind: VirtualMachine}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  deletionLoses: the disks made from its dataVolumeTemplates
  deletionLosesWhen: size(object.spec.?dataVolumeTemplates.orValue([])) > 0
  hint: Clear revisionName in the same change.
  fields:
    - path: spec.instancetype.name
      when: >-
        oldObject.spec.?instancetype.?revisionName.orValue('') != ''
        && oldObject.spec.?instancetype.?revisionName == object.spec.?instancetype.?revisionName
      message: cannot be changed while revisionName stays the same
    - path: spec.preference.name
      when: >-
        oldObject.spec.?preference.?revisionName.orValue('') != ''
        && oldObject.spec.?preference.?revisionName == object.spec.?preference.?revisionName
      message: cannot be changed while revisionName stays the same
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine-instance}
spec:
  match: {group: kubevirt.io, kind: VirtualMachineInstance}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  exempt: {groups: ["system:serviceaccounts:kubevirt", "system:serviceaccounts:openshift-cnv"]}
  fields:
    - path: spec
      compare: quantity
      onChange: replace
      hint: Deleting it stops the guest, and discards what it wrote to container and empty disks.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine-instance-migration}
spec:
  match: {group: kubevirt.io, kind: VirtualMachineInstanceMigration}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  fields:
    - {path: spec, hint: Create a migration of another name.}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine-pool}
spec:
  match: {group: pool.kubevirt.io, kind: VirtualMachinePool}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  fields:
    - {path: spec.selector, compare: emptyIsAbsent, hint: Create a pool of another name.}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine-snapshot}
spec:
  match: {group: snapshot.kubevirt.io, kind: VirtualMachineSnapshot}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  deletionLoses: the snapshot
  deletionLosesWhen: object.spec.?deletionPolicy.orValue('') != 'Retain'
  fields:
    - {path: spec, compare: duration, hint: Create a snapshot of another name.}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine-restore}
spec:
  match: {group: snapshot.kubevirt.io, kind: VirtualMachineRestore}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  defaults:
    - {path: spec.targetReadinessPolicy, value: WaitGracePeriod}
  fields:
    - path: spec
      compare: emptyIsAbsent
      hint: A restore that is created again runs again, and overwrites the disks. If you mean that, give it a new name.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-kubevirt-virtual-machine-export}
spec:
  match: {group: export.kubevirt.io, kind: VirtualMachineExport}
  upstream: {name: kubevirt, version: v1.9.0}
  enforcedBy: webhook422
  fields:
    - {path: spec, compare: duration, onChange: replace}
