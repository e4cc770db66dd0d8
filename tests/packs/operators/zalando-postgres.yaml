object:
  apiVersion: acid.zalan.do/v1
  kind: postgresql
  spec: {volume: {size: 10Gi}, postgresql: {version: "16"}}
refused:
  - {spec.volume.size: 5Gi}
  - {spec.postgresql.version: "15"}
warned:
  - {spec.volume.storageClass: slow}
  - {spec.volume.selector.matchLabels: {a: b}}
  - {spec.volume.subPath: data}
  - {spec.patroni.initdb.encoding: UTF8}
accepted:
  - {spec.volume.size: 20Gi, spec.postgresql.version: "17", spec.numberOfInstances: 1}
  - {spec.postgresql.version: "13", old: {spec.postgresql.version: "9.6"}}
loses: [{}]
