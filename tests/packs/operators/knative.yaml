object:
  apiVersion: serving.knative.dev/v1
  kind: Service
  spec: {template: {metadata: {name: one-v1}, spec: {containers: [{image: a}]}}}
refused:
  - {"spec.template.spec.containers[0].image": b}
  - {spec.template.metadata.labels: {a: b}}
accepted:
  - "spec.template.spec.containers[0].ports[0].protocol": TCP
    old: {"spec.template.spec.containers[0].ports": [{containerPort: 80}]}
  - {"spec.template.spec.containers[0].image": b, spec.template.metadata.name: one-v2}
  - {"spec.template.spec.containers[0].image": b, spec.template.metadata: null}
  - {"spec.template.spec.containers[0].image": b, old: {spec.template.metadata: null}}
---
object:
  apiVersion: serving.knative.dev/v1
  kind: Configuration
  spec: {template: {metadata: {name: one-v1}, spec: {containers: [{image: a}]}}}
refused:
  - {"spec.template.spec.containers[0].image": b}
  - {spec.template.metadata.labels: {a: b}}
accepted:
  - "spec.template.spec.containers[0].ports[0].protocol": TCP
    old: {"spec.template.spec.containers[0].ports": [{containerPort: 80}]}
  - {"spec.template.spec.containers[0].image": b, spec.template.metadata.name: one-v2}
  - {"spec.template.spec.containers[0].image": b, spec.template.metadata: null}
  - {"spec.template.spec.containers[0].image": b, old: {spec.template.metadata: null}}
---
object:
  apiVersion: serving.knative.dev/v1
  kind: Revision
  spec: {timeoutSeconds: 30}
refused: [{spec.timeoutSeconds: 60}]
accepted: [{metadata.labels: {team: shop}}]
---
object:
  apiVersion: eventing.knative.dev/v1
  kind: Broker
  spec: {config: {apiVersion: v1, kind: ConfigMap, name: a, namespace: a}}
refused:
  - {spec.config.apiVersion: other}
  - {spec.config.kind: other}
  - {spec.config.name: other}
  - {spec.config.namespace: other}
  - {metadata.annotations: {eventing.knative.dev/broker.class: Kafka}, old: {metadata.annotations: {eventing.knative.dev/broker.class: MTChannelBasedBroker}}}
warned:
  - {metadata.annotations: {eventing.knative.dev/broker.class: Kafka}}
  - {spec.config: {name: a}, old: {spec.config: null}}
accepted: [{spec.delivery.retry: 3}]
---
object:
  apiVersion: eventing.knative.dev/v1
  kind: Trigger
  spec: {broker: a}
refused: [{spec.broker: b}]
accepted: [{spec.filter.attributes.type: order, spec.subscriber.uri: /a}]
---
object:
  apiVersion: messaging.knative.dev/v1
  kind: Channel
  spec: {channelTemplate: {kind: InMemoryChannel}}
refused:
  - {spec.channelTemplate.kind: KafkaChannel}
  - {spec.delivery.retry: 3}
accepted: [{metadata.labels: {team: shop}}]
---
object:
  apiVersion: messaging.knative.dev/v1
  kind: Subscription
  spec: {channel: {name: a}}
refused: [{spec.channel.name: b}]
accepted: [{spec.subscriber.uri: /a, spec.delivery.retry: 3}]
