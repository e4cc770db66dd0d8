# From pkg/apiserver/webhooks in containerized-data-importer. Only an import in several stages may change, and then
# only in its checkpoints. An empty map is a value here, as in `source: {blank: {}}`.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cdi-data-volume}
spec:
  match: {group: cdi.kubevirt.io, kind: DataVolume}
  upstream: {name: cdi, version: v1.66.0}
  enforcedBy: webhook422
  deletionLoses: the disk and its data
  hint: To grow the disk, edit its claim. For anything else, create a DataVolume of another name.
  fields:
    - {path: spec, compare: quantity, when: "!has(object.spec.checkpoints)"}
    - &staged {path: spec.source, compare: quantity, when: has(object.spec.checkpoints)}
    - {<<: *staged, path: spec.storage}
    - {<<: *staged, path: spec.pvc}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cdi-data-import-cron}
spec:
  match: {group: cdi.kubevirt.io, kind: DataImportCron}
  upstream: {name: cdi, version: v1.66.0}
  enforcedBy: webhook422
  fields:
    - {path: spec, compare: quantity, onChange: replace}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cdi-volume-import-source}
spec:
  match: {group: cdi.kubevirt.io, kind: VolumeImportSource}
  upstream: {name: cdi, version: v1.66.0}
  enforcedBy: webhook422
  onChange: replace
  fields:
    - {path: spec, when: "!has(object.spec.checkpoints)"}
    - {path: spec.source, when: has(object.spec.checkpoints)}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-cdi-volume-upload-source}
spec:
  match: {group: cdi.kubevirt.io, kind: VolumeUploadSource}
  upstream: {name: cdi, version: v1.66.0}
  enforcedBy: webhook422
  fields:
    - {path: spec, compare: emptyIsAbsent, onChange: replace}
