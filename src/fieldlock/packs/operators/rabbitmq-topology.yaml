# From the webhooks of the Messaging Topology Operator, which answer 403.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-queue}
spec:
  match: {group: rabbitmq.com, kind: Queue}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  hint: Declare a second queue, and delete this one when it is empty.
  deletionLoses: the queue and its messages
  deletionLosesWhen: object.spec.?deletionPolicy.orValue('') != 'retain' && !object.spec.?deleteIfEmpty.orValue(false)
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
    - {path: spec.type, compare: zeroIsAbsent}
    - {path: spec.durable, compare: zeroIsAbsent}
    - {path: spec.autoDelete, compare: zeroIsAbsent}
    - {path: spec.arguments, hint: "Use a Policy, if it can set this argument. Otherwise declare a second queue."}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-vhost}
spec:
  match: {group: rabbitmq.com, kind: Vhost}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  hint: Declare a second virtual host.
  deletionLoses: the virtual host, with its queues and their messages
  deletionLosesWhen: object.spec.?deletionPolicy.orValue('') != 'retain'
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-super-stream}
spec:
  match: {group: rabbitmq.com, kind: SuperStream}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  hint: Declare a second super stream.
  deletionLoses: the streams and their messages
  defaults:
    - {path: spec.vhost, value: /}
    - {path: spec.partitions, value: 3}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
    - {path: spec.partitions, rule: noDecrease}
    - {path: spec.routingKeys, rule: appendOnly}
    - name: first-routing-keys
      path: spec.routingKeys
      compare: emptyIsAbsent
      when: size(oldObject.spec.?routingKeys.orValue([])) == 0
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-user}
spec:
  match: {group: rabbitmq.com, kind: User}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  hint: Declare a second user. One that is deleted and created again gets new credentials, unless it imports them.
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-exchange}
spec:
  match: {group: rabbitmq.com, kind: Exchange}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  hint: Deleting an exchange also deletes its bindings, so see that they are declared again.
  defaults:
    - {path: spec.vhost, value: /}
    - {path: spec.type, value: direct}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
    - path: spec.type
    - {path: spec.durable, compare: zeroIsAbsent}
    - {path: spec.autoDelete, compare: zeroIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-binding}
spec:
  match: {group: rabbitmq.com, kind: Binding}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.vhost
    - {path: spec.source, compare: zeroIsAbsent}
    - {path: spec.destination, compare: zeroIsAbsent}
    - {path: spec.destinationType, compare: zeroIsAbsent}
    - {path: spec.routingKey, compare: zeroIsAbsent}
    - path: spec.arguments
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-permission}
spec:
  match: {group: rabbitmq.com, kind: Permission}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.vhost
    - {path: spec.user, compare: zeroIsAbsent}
    - {path: spec.userReference, compare: zeroIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-topic-permission}
spec:
  match: {group: rabbitmq.com, kind: TopicPermission}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.vhost
    - {path: spec.user, compare: zeroIsAbsent}
    - {path: spec.userReference, compare: zeroIsAbsent}
    - {path: spec.permissions.exchange, compare: zeroIsAbsent}
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-policy}
spec:
  match: {group: rabbitmq.com, kind: Policy}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-operator-policy}
spec:
  match: {group: rabbitmq.com, kind: OperatorPolicy}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-federation}
spec:
  match: {group: rabbitmq.com, kind: Federation}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-shovel}
spec:
  match: {group: rabbitmq.com, kind: Shovel}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  defaults:
    - {path: spec.vhost, value: /}
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
    - path: spec.name
    - path: spec.vhost
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-rabbitmq-topology-schema-replication}
spec:
  match: {group: rabbitmq.com, kind: SchemaReplication}
  upstream: {name: rabbitmq-topology, version: v1.20.1}
  enforcedBy: webhookPlain
  onChange: replace
  fields:
    - {path: spec.rabbitmqClusterReference, compare: emptyIsAbsent}
