# From ForceUpdateStatefulSet and Documentation/platform/storage.md.
# Nothing is refused: the operator deletes a StatefulSet that it cannot update. These are warnings, since editing the
# template is one step of the documented way to grow a volume.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-prometheus-operator-prometheus}
spec:
  match: {group: monitoring.coreos.com, kind: Prometheus}
  upstream: {name: prometheus-operator, version: v0.93.0}
  enforcedBy: controller
  deletionLoses: the data on its volumes
  deletionLosesWhen: >-
    object.spec.?storage.?volumeClaimTemplate.hasValue()
    && object.spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete'
  fields:
    - path: spec.storage.volumeClaimTemplate.spec
      rule: fixedIfBoth
      compare: [quantity, emptyIsAbsent]
      severity: warning
      message: the operator re-creates the StatefulSet, and the existing claims stay as they are, in size too
      hint: Grow each claim by hand. For any other change, delete the claims, and with them their data.
    - path: spec.storage.volumeClaimTemplate.metadata.name
      when: "[oldObject, object].all(side, side.spec.?storage.?volumeClaimTemplate.hasValue())"
      severity: warning
      message: the pods start on new, empty claims, and the old ones are left behind
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-prometheus-operator-prometheus-agent}
spec:
  match: {group: monitoring.coreos.com, kind: PrometheusAgent}
  upstream: {name: prometheus-operator, version: v0.93.0}
  enforcedBy: controller
  deletionLoses: the data on its volumes
  deletionLosesWhen: >-
    object.spec.?storage.?volumeClaimTemplate.hasValue()
    && object.spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete'
  fields:
    - path: spec.storage.volumeClaimTemplate.spec
      rule: fixedIfBoth
      compare: [quantity, emptyIsAbsent]
      severity: warning
      message: the operator re-creates the StatefulSet, and the existing claims stay as they are, in size too
      hint: Grow each claim by hand. For any other change, delete the claims, and with them their data.
    - path: spec.storage.volumeClaimTemplate.metadata.name
      when: "[oldObject, object].all(side, side.spec.?storage.?volumeClaimTemplate.hasValue())"
      severity: warning
      message: the pods start on new, empty claims, and the old ones are left behind
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-prometheus-operator-alertmanager}
spec:
  match: {group: monitoring.coreos.com, kind: Alertmanager}
  upstream: {name: prometheus-operator, version: v0.93.0}
  enforcedBy: controller
  deletionLoses: the data on its volumes
  deletionLosesWhen: >-
    object.spec.?storage.?volumeClaimTemplate.hasValue()
    && object.spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') == 'Delete'
  fields:
    - path: spec.storage.volumeClaimTemplate.spec
      rule: fixedIfBoth
      compare: [quantity, emptyIsAbsent]
      severity: warning
      message: the operator re-creates the StatefulSet, and the existing claims stay as they are, in size too
      hint: Grow each claim by hand. For any other change, delete the claims, and with them their data.
    - path: spec.storage.volumeClaimTemplate.metadata.name
      when: "[oldObject, object].all(side, side.spec.?storage.?volumeClaimTemplate.hasValue())"
      severity: warning
      message: the pods start on new, empty claims, and the old ones are left behind
---
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-prometheus-operator-thanos-ruler}
spec:
  match: {group: monitoring.coreos.com, kind: ThanosRuler}
  upstream: {name: prometheus-operator, version: v0.93.0}
  enforcedBy: controller
  fields:
    - path: spec.storage.volumeClaimTemplate.spec
      rule: fixedIfBoth
      compare: [quantity, emptyIsAbsent]
      severity: warning
      message: the operator re-creates the StatefulSet, and the existing claims stay as they are, in size too
      hint: Grow each claim by hand. For any other change, delete the claims, and with them their data.
    - path: spec.storage.volumeClaimTemplate.metadata.name
      when: "[oldObject, object].all(side, side.spec.?storage.?volumeClaimTemplate.hasValue())"
      severity: warning
      message: the pods start on new, empty claims, and the old ones are left behind
