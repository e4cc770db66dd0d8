object:
  apiVersion: longhorn.io/v1beta2
  kind: Volume
  spec: {size: "2147483648", cloneMode: full-copy, backupCompressionMethod: lz4, backupBlockSize: "2097152"}
refused:
  - {spec.size: "1073741824"}
  - {spec.dataEngine: v2}
  - {spec.dataSource: "vol://a"}
  - {spec.cloneMode: linked-clone}
  - {spec.backupCompressionMethod: gzip}
  - {spec.backupBlockSize: "16777216"}
warned:
  - {spec.dataLocality: strict-local}
  - {spec.backupCompressionMethod: gzip, old: {spec.backupCompressionMethod: null}}
accepted: [{spec.size: "10737418240", spec.numberOfReplicas: 2, spec.dataEngine: v1, spec.dataSource: "", spec.dataLocality: best-effort}]
loses: [{}]
---
object:
  apiVersion: longhorn.io/v1beta2
  kind: Snapshot
  spec: {volume: a}
refused: [{spec.volume: b}]
accepted: [{spec.labels: {a: b}}]
loses: [{}]
---
object:
  apiVersion: longhorn.io/v1beta2
  kind: BackingImage
  spec: {sourceType: download, secret: a, secretNamespace: a}
refused:
  - {spec.secret: b}
  - {spec.secretNamespace: null}
warned:
  - {spec.sourceType: upload}
  - {spec.sourceParameters.url: "https://example.com/a"}
accepted: [{spec.secret: a, spec.secretNamespace: a, old: {spec.secret: "", spec.secretNamespace: null}}]
---
object:
  apiVersion: longhorn.io/v1beta2
  kind: Node
  spec: {disks: {a: {allowScheduling: true, diskType: filesystem}, b: {allowScheduling: false}}}
refused:
  - {spec.disks.a.diskType: block}
  - {spec.disks.a: null}
accepted:
  - {spec.disks.b: null}
  - {spec.disks.c: {diskType: block}}
  - {spec.disks.a.allowScheduling: false}
