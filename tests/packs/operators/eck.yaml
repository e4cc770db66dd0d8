object:
  apiVersion: elasticsearch.k8s.elastic.co/v1
  kind: Elasticsearch
  spec:
    version: 8.15.0
    nodeSets:
      - name: hot
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 10Gi}}}}]
refused:
  - {spec.version: 8.9.0}
  - {spec.version: 9.0.0}
  - {spec.version: 8.1.0, old: {spec.version: 7.16.3}}
  - {"spec.nodeSets[0].volumeClaimTemplates[0].spec.resources.requests.storage": 5Gi}
  - {"spec.nodeSets[0].volumeClaimTemplates[0].spec.storageClassName": slow}
  - {"spec.nodeSets[0].volumeClaimTemplates[0].metadata.labels": {a: b}}
  - {"spec.nodeSets[0].volumeClaimTemplates": null}
accepted:
  - {spec.version: 8.16.0}
  - {spec.version: 8.9.0, metadata.annotations: {eck.k8s.elastic.co/disable-downgrade-validation: "true"}}
  - {spec.version: 9.1.0, old: {spec.version: 8.18.0}}
  - {spec.version: 8.1.0, old: {spec.version: 7.17.0}}
  - {"spec.nodeSets[0].volumeClaimTemplates[0].spec.resources.requests.storage": 20Gi}
  - {"spec.nodeSets[0].volumeClaimTemplates[0].spec.resources.requests.storage": 10240Mi}
  - {"spec.nodeSets[0].volumeClaimTemplates[0].spec.storageClassName": slow, "spec.nodeSets[0].name": hot2}
loses:
  - {}
  - {spec.volumeClaimDeletePolicy: DeleteOnScaledownAndClusterDeletion}
keeps: [{spec.volumeClaimDeletePolicy: DeleteOnScaledownOnly}]
---
object:
  apiVersion: kibana.k8s.elastic.co/v1
  kind: Kibana
  spec: {version: 8.15.0}
refused: [{spec.version: 8.9.0}]
accepted:
  - {spec.version: 8.16.0}
  - {spec.version: 8.9.0, metadata.annotations: {eck.k8s.elastic.co/disable-downgrade-validation: "true"}}
---
object:
  apiVersion: apm.k8s.elastic.co/v1
  kind: ApmServer
  spec: {version: 8.15.0}
refused: [{spec.version: 8.9.0}]
accepted:
  - {spec.version: 8.16.0}
  - {spec.version: 8.9.0, metadata.annotations: {eck.k8s.elastic.co/disable-downgrade-validation: "true"}}
---
object:
  apiVersion: enterprisesearch.k8s.elastic.co/v1
  kind: EnterpriseSearch
  spec: {version: 8.15.0}
refused: [{spec.version: 8.9.0}]
accepted:
  - {spec.version: 8.16.0}
  - {spec.version: 8.9.0, metadata.annotations: {eck.k8s.elastic.co/disable-downgrade-validation: "true"}}
---
object:
  apiVersion: beat.k8s.elastic.co/v1beta1
  kind: Beat
  spec: {version: 8.15.0}
refused: [{spec.version: 8.9.0}]
accepted:
  - {spec.version: 8.16.0}
  - {spec.version: 8.9.0, metadata.annotations: {eck.k8s.elastic.co/disable-downgrade-validation: "true"}}
---
object:
  apiVersion: logstash.k8s.elastic.co/v1alpha1
  kind: Logstash
  spec:
    version: 8.15.0
    volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 10Gi}}}}]
refused:
  - {spec.version: 8.9.0}
  - {"spec.volumeClaimTemplates[0].spec.resources.requests.storage": 5Gi}
accepted: [{spec.version: 8.16.0, "spec.volumeClaimTemplates[0].spec.resources.requests.storage": 50Gi}]
---
object:
  apiVersion: agent.k8s.elastic.co/v1alpha1
  kind: Agent
  spec:
    version: 8.15.0
    statefulSet:
      volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 10Gi}}}}]
refused:
  - {spec.version: 8.9.0}
  - {"spec.statefulSet.volumeClaimTemplates[0].spec.resources.requests.storage": 50Gi}
accepted:
  - {spec.version: 8.16.0}
  - {spec.statefulSet: null, spec.daemonSet: {}}
