object:
  apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaNodePool
  spec: {replicas: 3, storage: {type: persistent-claim, size: 100Gi, class: fast}}
refused:
  - {spec.storage.size: 50Gi}
  - {spec.storage.class: slow}
  - {spec.storage.class: null}
  - {spec.storage.selector: {disk: ssd}}
  - {spec.storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi, class: fast}]}}
  - {spec.storage.sizeLimit: 2Gi, old: {spec.storage: {type: ephemeral, sizeLimit: 1Gi}}}
accepted:
  - {spec.replicas: 1}
  - {spec.storage.size: 200Gi}
  - {spec.storage.size: 102400Mi}
  - {spec.storage.deleteClaim: true, spec.storage.volumeAttributesClass: gold}
loses:
  - {spec.storage.deleteClaim: true}
  - {spec.storage: {type: ephemeral}}
keeps:
  - {}
  - {spec.storage.deleteClaim: false}
---
object:
  apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaNodePool
  spec:
    storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi}, {id: 1, type: ephemeral}]}
refused:
  - {"spec.storage.volumes[0].size": 50Gi}
  - {"spec.storage.volumes[0].class": slow}
  - {"spec.storage.volumes[0].selector": {disk: ssd}}
  - {"spec.storage.volumes[1].type": persistent-claim}
  - {"spec.storage.volumes[1].sizeLimit": 2Gi}
warned: [{"spec.storage.volumes[1]": null}]
accepted:
  - {"spec.storage.volumes[0].size": 1Ti, "spec.storage.volumes[0].kraftMetadata": shared}
  - {"spec.storage.volumes[0].deleteClaim": true}
  - {spec.storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi}, {id: 1, type: ephemeral}]}, old: {"spec.storage.volumes[0]": null}}
loses: [{"spec.storage.volumes[1]": null, "spec.storage.volumes[0].deleteClaim": true}]
keeps: [{"spec.storage.volumes[1]": null}]
---
object:
  apiVersion: kafka.strimzi.io/v1beta2
  kind: Kafka
  spec:
    kafka: {storage: {type: persistent-claim, size: 100Gi, class: fast}}
    zookeeper: {storage: {type: persistent-claim, size: 100Gi, class: fast}}
refused:
  - {spec.kafka.storage.size: 50Gi}
  - {spec.kafka.storage.class: slow}
  - {spec.kafka.storage.class: null}
  - {spec.kafka.storage.selector: {disk: ssd}}
  - {spec.kafka.storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi, class: fast}]}}
  - {spec.kafka.storage.sizeLimit: 2Gi, old: {spec.kafka.storage: {type: ephemeral, sizeLimit: 1Gi}}}
  - {spec.zookeeper.storage.size: 50Gi}
  - {spec.zookeeper.storage.class: slow}
  - {spec.zookeeper.storage.class: null}
  - {spec.zookeeper.storage.selector: {disk: ssd}}
  - {spec.zookeeper.storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi, class: fast}]}}
  - {spec.zookeeper.storage.sizeLimit: 2Gi, old: {spec.zookeeper.storage: {type: ephemeral, sizeLimit: 1Gi}}}
accepted:
  - {spec.kafka.storage.size: 200Gi, spec.zookeeper.storage.size: 200Gi}
  - {spec.kafka.storage: null, spec.zookeeper: null}
  - {spec.kafka.storage.size: 1Gi, old: {metadata.annotations: {strimzi.io/node-pools: enabled}}}
loses:
  - {spec.kafka.storage.deleteClaim: true}
  - {spec.zookeeper.storage.deleteClaim: true}
keeps:
  - {}
  - {spec.kafka.storage: null, spec.zookeeper: null}
---
object:
  apiVersion: kafka.strimzi.io/v1beta2
  kind: Kafka
  spec:
    kafka: {storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi}, {id: 1, type: ephemeral}]}}
refused:
  - {"spec.kafka.storage.volumes[0].size": 50Gi}
  - {"spec.kafka.storage.volumes[0].class": slow}
  - {"spec.kafka.storage.volumes[0].selector": {disk: ssd}}
  - {"spec.kafka.storage.volumes[1].type": persistent-claim}
  - {"spec.kafka.storage.volumes[1].sizeLimit": 2Gi}
warned: [{"spec.kafka.storage.volumes[1]": null}]
accepted:
  - {"spec.kafka.storage.volumes[0].size": 1Ti, "spec.kafka.storage.volumes[0].kraftMetadata": shared}
  - {"spec.kafka.storage.volumes[0].deleteClaim": true}
  - {spec.kafka.storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 100Gi}, {id: 1, type: ephemeral}]}, old: {"spec.kafka.storage.volumes[0]": null}}
---
object:
  apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaTopic
  spec: {partitions: 6, replicas: 3}
refused:
  - {spec.partitions: 3}
  - {spec.topicName: two}
  - {spec.topicName: null, old: {spec.topicName: two}}
warned: [{spec.replicas: 2}]
accepted:
  - {spec.partitions: 12}
  - {spec.partitions: null, spec.replicas: null}
  - {spec.topicName: one}
  - {spec.partitions: 1, metadata.annotations: {strimzi.io/managed: "false"}}
loses: [{}]
keeps: [{metadata.annotations: {strimzi.io/managed: "false"}}]
---
object: {apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, spec: {replicas: 3, roles: [controller, broker]}}
warned: [{spec.replicas: 5}, {spec.roles: [broker]}]
accepted: [{spec.roles: [controller]}, {spec.replicas: 5, old: {spec.roles: [broker]}}]
---
object: {apiVersion: kafka.strimzi.io/v1, kind: Kafka, spec: {kafka: {version: 4.1.1}}}
warned: [{spec.kafka.version: 4.0.0}]
accepted:
  - {spec.kafka.version: 4.1.0}
  - {spec.kafka.version: 4.2.0}
  - {spec.kafka.version: null}
  - {spec.kafka.version: 4.0.0, old: {spec.kafka.version: null}}
