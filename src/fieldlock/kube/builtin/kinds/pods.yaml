# Pods and PodTemplates.
include: [pod_spec]

kinds:
  Pod:
    onCreate:
      - pods.with_apparmor_fields
      - pods.with_affinity_labels
      - since 1.34: ["pods.with_own_labels(spec.topologySpreadConstraints[*])"]
      - since 1.37: [pod_resources.with_requests_and_limits]
    since 1.37: {carryOver: pod_resources.keep_if_left_out}
    createChecks:
      - in: spec
        checks:
          - {forbidden: [ephemeralContainers], message: can only be added to a running pod}
          - &fromPriorityClass
            forbidden: [priority]
            unless: [priorityClassName: set, priority: [0]]
            message: must be what the pod's PriorityClass gives it (the cluster is assumed to have no default class)
            hint: set priorityClassName instead
          - <<: *fromPriorityClass
            forbidden: [preemptionPolicy]
            unless: [priorityClassName: set, preemptionPolicy: [PreemptLowerPriority]]
          - {forbidden: [nodeName], when: {schedulingGates: set}, message: cannot be set with schedulingGates}
          - {forbidden: [overhead], unless: {runtimeClassName: set}, message: comes from the pod's RuntimeClass}
    locks:
      - path: spec
        condition: in a pod
        allows:
          - spec.containers[*].image
          - spec.initContainers[*].image
          - spec.activeDeadlineSeconds
          - spec.tolerations
          - spec.schedulingGates
        find: pod_updates.spec_changes
        remedy: &recreate delete the pod and create it again, or let a Deployment or Job own it
      - path: spec.activeDeadlineSeconds
        rule: cannot be raised or removed
        find: pod_updates.deadline_extended
        remedy: *recreate
      - path: spec.tolerations
        rule: can only be added to, or have tolerationSeconds changed
        find: pod_updates.tolerations_lost
        remedy: *recreate
      - {path: spec.schedulingGates, rule: can only be removed, find: changes.added_items, remedy: *recreate}
      - &gated
        path: spec.nodeSelector
        rule: can only be added to
        condition: while the pod has scheduling gates
        when: pod_updates.is_gated
        find: changes.of_existing_entries
        remedy: *recreate
      - {<<: *gated, path: spec.affinity.nodeAffinity, rule: can only be narrowed, find: pod_updates.terms_loosened}
      - path: metadata.annotations
        condition: for AppArmor profiles and mirror pods
        find: pod_updates.fixed_annotations
        remedy: *recreate
  PodTemplate: {rechecksName: false}

types:
  Pod:
    defaults: [pods.fill_pod, before 1.37: [pod_resources.fill_requests]]
    checks:
      - {in: spec, checks: [pod_spec.check_volume_references]}
      - pod_spec.check_apparmor_annotations
      - in: ["spec.containers[*]", "spec.initContainers[*]"]
        forbidden: [image]
        when: {image: {contains: '\A\s|\s\Z'}}
        message: cannot start or end with white space
      - {in: "spec.volumes[*].image", required: [reference]}
  PodTemplate:
    checks:
      - {in: template.spec, checks: [pod_spec.check_volume_references]}
