# The kinds that keep pods running.
include: [pod_spec]

kinds:
  Deployment: &workload
    rechecksName: false
    lockedLabels: [spec.selector.matchLabels]
    locks:
      # Only the first beta versions let a manifest leave the selector out, and what they made of it is not known.
      - &selector
        path: spec.selector
        find: changes.once_set
        remedy: >-
          put the selector back (the template's labels may still change), or delete the Deployment and create it again
  ReplicaSet:
    <<: *workload
    locks:
      - <<: *selector
        remedy: >-
          put the selector back (the template's labels may still change), or delete the ReplicaSet and create it again
  DaemonSet:
    <<: *workload
    locks:
      - <<: *selector
        remedy: >-
          put the selector back (the template's labels may still change), or delete the DaemonSet and create it again
  StatefulSet:
    name: DNS_LABEL
    rechecksName: false
    lockedLabels: [spec.selector.matchLabels, "spec.volumeClaimTemplates[*].metadata.labels"]
    findLoss: workloads.claims_lost
    validatedOnCreate: [spec.volumeClaimTemplates, spec.serviceName]
    before 1.34:
      # The server left the pod and the claims to the controller.
      neverValidated: [spec.volumeClaimTemplates, spec.template.spec]
      validatedEvenSo: [spec.template.spec.restartPolicy, spec.template.spec.activeDeadlineSeconds]
    since 1.34:
      # The controller overwrites the first two.
      neverValidated:
        - spec.template.spec.hostname
        - spec.template.spec.subdomain
        - spec.volumeClaimTemplates[*].metadata
    locks:
      - <<: *selector
        remedy: >-
          put the selector back, or relabel the pods, then delete the StatefulSet with
          `kubectl delete --cascade=orphan`, which leaves its pods and claims running, and apply it again
      - path: spec.volumeClaimTemplates
        remedy: >-
          delete the StatefulSet with `kubectl delete --cascade=orphan`, which leaves its pods and claims running,
          and apply it again; existing claims stay as they are, so resize or relabel those directly
      - path: spec.serviceName
        remedy: &orphan >-
          delete the StatefulSet with `kubectl delete --cascade=orphan`, which leaves its pods and claims running,
          and apply it again
      - {path: spec.podManagementPolicy, remedy: *orphan}
      - before 1.33:
          - {path: spec.revisionHistoryLimit, remedy: *orphan}
  ControllerRevision:
    locks: [path: data]

types:
  DeploymentSpec:
    formats: {replicas: {min: 0}, minReadySeconds: {min: 0}, revisionHistoryLimit: {min: 0}}
    checks:
      - workloads.check_owns_pods
      - &keptRunning
        in: template.spec
        checks:
          - {forbidden: [restartPolicy], unless: {restartPolicy: [Always]}, message: must be Always}
          - {forbidden: [activeDeadlineSeconds], message: cannot be set on pods that are kept running}
      - forbidden: [progressDeadlineSeconds]
        unless: conditions.exceeds(progressDeadlineSeconds, minReadySeconds)
        message: must be more than minReadySeconds
  DeploymentStrategy:
    defaults:
      - {set: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}, when: {type: [RollingUpdate, null]}}
    checks:
      - &onlyWhenRolling
        forbidden: [rollingUpdate]
        unless: {type: [RollingUpdate]}
        message: cannot be set with this type
        hint: >-
          apply keeps the rollingUpdate that the server filled in: first apply the old type with rollingUpdate
          written out, then switch the type and remove it
  RollingUpdateDeployment:
    formats: {maxSurge: COUNT_OR_PERCENT, maxUnavailable: COUNT_OR_SHARE}
    checks:
      - {forbidden: [maxUnavailable], when: workloads.cannot_roll, message: cannot be 0 when maxSurge is 0}
  ReplicaSetSpec:
    formats: {replicas: {min: 0}, minReadySeconds: {min: 0}}
    checks: [workloads.check_owns_pods, *keptRunning]
  ReplicationControllerSpec:
    defaults: [workloads.fill_controller]
    formats: {replicas: {min: 0}, minReadySeconds: {min: 0}}
    checks: [required: [selector, template], workloads.check_controller_pods, *keptRunning]
  DaemonSetSpec:
    formats: {minReadySeconds: {min: 0}, revisionHistoryLimit: {min: 0}}
    checks: [workloads.check_owns_pods, *keptRunning]
  DaemonSetUpdateStrategy:
    defaults:
      - {set: {rollingUpdate: {maxUnavailable: 1}}, when: {type: [RollingUpdate, null]}}
    checks:
      - when: {type: [RollingUpdate]}
        checks:
          - {in: rollingUpdate, formats: {maxSurge: COUNT_OR_SHARE, maxUnavailable: COUNT_OR_SHARE}}
          - in: rollingUpdate
            forbidden: [maxUnavailable]
            unless: workloads.has_one_way_to_roll
            message: must be 0 if maxSurge is not, and only then
  StatefulSetSpec:
    formats:
      replicas: {min: 0}
      minReadySeconds: {min: 0}
      since 1.33: {serviceName: DNS_LABEL}
    checks: [workloads.check_owns_pods, *keptRunning]
  StatefulSetUpdateStrategy:
    defaults:
      # Unlike the others, this one gets parameters only if it has no type.
      - {set: {type: RollingUpdate, rollingUpdate: {}}, unless: {type: set}}
    formats:
      type: {anyOf: [[OnDelete, RollingUpdate, Recreate]], mustBe: "one of OnDelete, RollingUpdate"}
    checks:
      - *onlyWhenRolling
      - forbidden: [type]
        when: {type: [Recreate]}
        message: must be one of OnDelete, RollingUpdate
        hint: Kubernetes 1.37 has Recreate, behind a feature gate that is off by default; --live asks the cluster
  RollingUpdateStatefulSetStrategy:
    defaults: [since 1.37: [set: {maxUnavailable: 1}]]
    formats: {partition: {min: 0}, maxUnavailable: COUNT_OR_SHARE}
    checks:
      - {forbidden: [maxUnavailable], when: {maxUnavailable: workloads.ZERO}, message: cannot be 0}
  StatefulSetOrdinals:
    formats: {start: {min: 0}}
  StatefulSetPersistentVolumeClaimRetentionPolicy:
    formats: {whenDeleted: [Retain, Delete], whenScaled: [Retain, Delete]}
  PersistentVolumeClaim:
    defaults: [workloads.fill_claim_template]
  ControllerRevision:
    formats: {data: MAP, revision: {min: 0}}
    checks: [required: [data]]
