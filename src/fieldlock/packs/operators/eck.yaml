# From each kind's webhook. The claim templates of Elasticsearch and Logstash are checked in eck.py.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-elasticsearch}
spec:
  match: {group: elasticsearch.k8s.elastic.co, kind: Elasticsearch}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  deletionLoses: the indices on the cluster's volumes
  deletionLosesWhen: object.spec.?volumeClaimDeletePolicy.orValue('') != 'DeleteOnScaledownOnly'
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
      hint: Restore a snapshot from before the upgrade into a new cluster.
    - name: upgrade-path
      path: spec.version
      rule: fixedIfBoth
      when: >-
        isSemver(oldObject.spec.version) && cel.bind(old, semver(oldObject.spec.version),
          object.spec.version.startsWith('8.') && old.isLessThan(semver('7.17.0-0'))
          || object.spec.version.startsWith('9.') && old.isLessThan(semver('8.18.0-0')))
      message: version 8 can follow only 7.17, and version 9 only 8.18 or later
      hint: Upgrade to the last minor release of the present major version first.
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-kibana}
spec:
  match: {group: kibana.k8s.elastic.co, kind: Kibana}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  hint: If the upgrade never ran, the annotation eck.k8s.elastic.co/disable-downgrade-validation lets you take it back.
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-apm-server}
spec:
  match: {group: apm.k8s.elastic.co, kind: ApmServer}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  hint: If the upgrade never ran, the annotation eck.k8s.elastic.co/disable-downgrade-validation lets you take it back.
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-enterprise-search}
spec:
  match: {group: enterprisesearch.k8s.elastic.co, kind: EnterpriseSearch}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  hint: If the upgrade never ran, the annotation eck.k8s.elastic.co/disable-downgrade-validation lets you take it back.
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-beat}
spec:
  match: {group: beat.k8s.elastic.co, kind: Beat}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  hint: If the upgrade never ran, the annotation eck.k8s.elastic.co/disable-downgrade-validation lets you take it back.
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-logstash}
spec:
  match: {group: logstash.k8s.elastic.co, kind: Logstash}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  hint: If the upgrade never ran, the annotation eck.k8s.elastic.co/disable-downgrade-validation lets you take it back.
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-eck-agent}
spec:
  match: {group: agent.k8s.elastic.co, kind: Agent}
  upstream: {name: eck, version: v3.5.0}
  enforcedBy: webhook422
  hint: If the upgrade never ran, the annotation eck.k8s.elastic.co/disable-downgrade-validation lets you take it back.
  fields:
    - path: spec.version
      rule: noDecrease
      compare: semver
      when: object.metadata.?annotations[?'eck.k8s.elastic.co/disable-downgrade-validation'].orValue('') != 'true'
    - path: spec.statefulSet.volumeClaimTemplates
      compare: [quantity, emptyIsAbsent]
      when: has(object.spec.statefulSet) && has(oldObject.spec.statefulSet)
      hint: Create an Agent of another name.
