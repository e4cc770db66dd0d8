object:
  apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataVolume
  spec: {source: {blank: {}}, storage: {resources: {requests: {storage: 1Gi}}}}
refused:
  - {spec.storage.resources.requests.storage: 2Gi}
  - {spec.source: {upload: {}}}
  - {spec.source: {upload: {}}, old: {spec.checkpoints: [{current: a}]}}
  - {spec.storage.resources.requests.storage: 2Gi, old: {spec.checkpoints: [{current: a}]}}
  - {spec.pvc.volumeMode: Block, old: {spec.checkpoints: [{current: a}]}}
accepted:
  - {spec.storage.resources.requests.storage: 1024Mi}
  - {spec.checkpoints: [{current: a}, {current: b}], spec.finalCheckpoint: true, old: {spec.checkpoints: [{current: a}]}}
loses: [{}]
---
object:
  apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataImportCron
  spec: {schedule: "@daily"}
refused: [{spec.schedule: "@hourly"}]
accepted: [{metadata.labels: {team: shop}}]
---
object:
  apiVersion: cdi.kubevirt.io/v1beta1
  kind: VolumeImportSource
  spec: {source: {http: {url: a}}}
refused:
  - {spec.source.http.url: b}
  - {spec.source.http.url: b, old: {spec.checkpoints: [{current: a}]}}
accepted: [{spec.finalCheckpoint: true, old: {spec.checkpoints: [{current: a}]}}]
---
object:
  apiVersion: cdi.kubevirt.io/v1beta1
  kind: VolumeUploadSource
  spec: {contentType: archive}
refused: [{spec.contentType: kubevirt}]
accepted: [{metadata.labels: {team: shop}}]
