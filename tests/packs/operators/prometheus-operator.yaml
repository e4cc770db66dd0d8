object:
  apiVersion: monitoring.coreos.com/v1
  kind: Prometheus
  spec: {storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 10Gi}}}}}}
warned:
  - {spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 20Gi}
  - {spec.storage.volumeClaimTemplate.spec.storageClassName: slow}
  - {spec.storage.volumeClaimTemplate.metadata.name: data}
accepted: [{spec.replicas: 2, spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 10240Mi}]
loses: [{spec.persistentVolumeClaimRetentionPolicy.whenDeleted: Delete}]
keeps: [{}]
---
object:
  apiVersion: monitoring.coreos.com/v1alpha1
  kind: PrometheusAgent
  spec: {storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 10Gi}}}}}}
warned:
  - {spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 20Gi}
  - {spec.storage.volumeClaimTemplate.spec.storageClassName: slow}
  - {spec.storage.volumeClaimTemplate.metadata.name: data}
accepted: [{spec.replicas: 2, spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 10240Mi}]
loses: [{spec.persistentVolumeClaimRetentionPolicy.whenDeleted: Delete}]
keeps: [{}]
---
object:
  apiVersion: monitoring.coreos.com/v1
  kind: Alertmanager
  spec: {storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 10Gi}}}}}}
warned:
  - {spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 20Gi}
  - {spec.storage.volumeClaimTemplate.spec.storageClassName: slow}
  - {spec.storage.volumeClaimTemplate.metadata.name: data}
accepted: [{spec.replicas: 2, spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 10240Mi}]
loses: [{spec.persistentVolumeClaimRetentionPolicy.whenDeleted: Delete}]
keeps: [{}]
---
object:
  apiVersion: monitoring.coreos.com/v1
  kind: ThanosRuler
  spec: {storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 10Gi}}}}}}
warned:
  - {spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 20Gi}
  - {spec.storage.volumeClaimTemplate.spec.storageClassName: slow}
  - {spec.storage.volumeClaimTemplate.metadata.name: data}
accepted: [{spec.replicas: 2, spec.storage.volumeClaimTemplate.spec.resources.requests.storage: 10240Mi}]
