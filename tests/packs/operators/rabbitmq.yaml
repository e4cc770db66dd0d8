object:
  apiVersion: rabbitmq.com/v1beta1
  kind: RabbitmqCluster
  spec:
    replicas: 3
    persistence: {storageClassName: fast}
    override: {statefulSet: {spec: {serviceName: a, podManagementPolicy: Parallel, selector: {matchLabels: {a: b}}}}}
refused:
  - {spec.replicas: 2}
  - {spec.replicas: null}
  - {spec.persistence.storage: 5Gi}
  - {spec.persistence.storage: 1Gi, old: {spec.persistence.storage: "0"}}
  - {spec.persistence.storageClassName: slow}
  - {spec.override.statefulSet.spec.serviceName: b}
  - {spec.override.statefulSet.spec.podManagementPolicy: OrderedReady}
  - {spec.override.statefulSet.spec.selector.matchLabels.a: c}
warned: [{spec.persistence.storageClassName: null}]
accepted:
  - {spec.replicas: 5}
  - {spec.replicas: 0}
  - {spec.persistence.storage: 10Gi}
  - {spec.persistence.storage: 20Gi}
  - {spec.persistence.storage: 0Gi, old: {spec.persistence.storage: 0}}
  - {spec.persistence.storage: 5Gi, old: {spec.override.statefulSet.spec.volumeClaimTemplates: [{metadata: {name: persistence}}]}}
loses: [{}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Queue
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
  - {spec.type: quorum}
  - {spec.durable: true}
  - {spec.autoDelete: true}
  - {spec.arguments: {x-max-length: 0}}
accepted: [{spec.vhost: /, spec.durable: false, spec.autoDelete: false, spec.deleteIfEmpty: true}]
loses: [{}]
keeps:
  - {spec.deletionPolicy: retain}
  - {spec.deleteIfEmpty: true}
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Vhost
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
accepted: [{metadata.labels: {team: shop}, spec.tracing: true}]
loses: [{}]
keeps: [{spec.deletionPolicy: retain}]
---
object:
  apiVersion: rabbitmq.com/v1alpha1
  kind: SuperStream
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
  - {spec.partitions: 2}
  - {spec.routingKeys: [a]}
  - {spec.routingKeys: [b, a], old: {spec.routingKeys: [a]}}
accepted:
  - {spec.vhost: /, spec.partitions: 4}
  - {spec.routingKeys: [a, b], old: {spec.routingKeys: [a]}}
loses: [{}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: User
  spec: {rabbitmqClusterReference: {name: main}}
refused: [{spec.rabbitmqClusterReference.name: other}]
accepted: [{metadata.labels: {team: shop}, spec.tags: [management]}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Exchange
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
  - {spec.type: topic}
  - {spec.durable: true}
  - {spec.autoDelete: true}
accepted: [{spec.vhost: /, spec.type: direct, spec.durable: false, spec.arguments: {a: b}}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Binding
  spec: {rabbitmqClusterReference: {name: main}}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.vhost: other}
  - {spec.source: queue}
  - {spec.destination: queue}
  - {spec.destinationType: queue}
  - {spec.routingKey: queue}
  - {spec.arguments: {a: b}}
accepted: [{spec.vhost: /, spec.routingKey: ""}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Permission
  spec: {rabbitmqClusterReference: {name: main}}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.vhost: other}
  - {spec.user: ann}
  - {spec.userReference: {name: ann}}
accepted: [{spec.vhost: /, spec.permissions.read: .*}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: TopicPermission
  spec: {rabbitmqClusterReference: {name: main}}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.vhost: other}
  - {spec.user: ann}
  - {spec.userReference: {name: ann}}
  - {spec.permissions.exchange: logs}
accepted: [{spec.vhost: /, spec.permissions.read: .*}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Policy
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
accepted: [{spec.vhost: /, spec.pattern: .*}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: OperatorPolicy
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
accepted: [{spec.vhost: /, spec.pattern: .*}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Federation
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
accepted: [{spec.vhost: /, spec.maxHops: 2}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: Shovel
  spec: {rabbitmqClusterReference: {name: main}, name: orders}
refused:
  - {spec.rabbitmqClusterReference.name: other}
  - {spec.name: other}
  - {spec.vhost: other}
accepted: [{spec.vhost: /, spec.srcQueue: a}]
---
object:
  apiVersion: rabbitmq.com/v1beta1
  kind: SchemaReplication
  spec: {rabbitmqClusterReference: {name: main}}
refused: [{spec.rabbitmqClusterReference.name: other}]
accepted: [{metadata.labels: {team: shop}}]
