# Jobs and CronJobs.
include: [pod_spec]

kinds:
  Job:
    onCreate: [jobs.with_selector]
    lockedLabels: [spec.template.metadata.labels]
    shortLived: jobs.is_short_lived
    locks:
      - before 1.36:
          - &template
            path: spec.template
            condition: in a Job
            find: job_updates.template_changes
            remedy: &rerun give the Job a new name with each change, or delete it first; either way it runs again
          - <<: *template
            rule: labels, annotations and placement can change only
            condition: while the Job is suspended and has never started
            find: job_updates.changes_once_started
      - since 1.36:
          - {<<: *template, find: job_updates.changes_beyond_resources}
          - <<: *template
            rule: labels, annotations, placement and container resources can change only
            condition: while the Job is suspended and has no pods
            find: job_updates.changes_while_running
      - path: spec.completions
        condition: unless the Job is Indexed and parallelism gets the same value
        when: job_updates.is_not_elastic
        remedy: *rerun
      - {path: spec.selector, remedy: *rerun}
      - {path: spec.completionMode, remedy: *rerun}
      - {path: spec.podFailurePolicy, remedy: *rerun}
      - {path: spec.successPolicy, remedy: *rerun}
      - {path: spec.backoffLimitPerIndex, remedy: *rerun}
      - {path: spec.managedBy, remedy: *rerun}
  CronJob:
    rechecksName: false
    createChecks:
      - {in: metadata, formats: {name: {pattern: '(?s).*', maxLength: 52, mustBe: at most 52 characters long}}}

types:
  Job:
    # These are not with JobSpec, because a CronJob's template gets none of them.
    defaults:
      - {in: spec, set: {completions: 1}, unless: {parallelism: set}}
      - {in: spec, set: {backoffLimit: 2147483647}, when: {backoffLimitPerIndex: set}}
      - {in: spec, set: {podReplacementPolicy: Failed}, when: {podFailurePolicy: set}}
      - in: spec
        set:
          parallelism: 1
          backoffLimit: 6
          completionMode: NonIndexed
          suspend: false
          manualSelector: false
          podReplacementPolicy: TerminatingOrFailed
    checks: [jobs.check_selector, jobs.check_pod_names]
  JobSpec:
    formats:
      parallelism: {min: 0}
      completions: {min: 0}
      activeDeadlineSeconds: {min: 0}
      backoffLimit: {min: 0}
      backoffLimitPerIndex: {min: 0}
      maxFailedIndexes: {min: 0}
      ttlSecondsAfterFinished: {min: 0}
      managedBy: DOMAIN_AND_PATH
    checks:
      - {when: {podFailurePolicy: set}, formats: {template.spec.restartPolicy: [Never]}}
      - formats: {template.spec.restartPolicy: [Never, OnFailure]}
      - {in: template.spec, checks: [pod_spec.check_volume_references]}
      - unless: {backoffLimitPerIndex: set}
        checks:
          - in: podFailurePolicy.rules[*]
            forbidden: [action]
            when: {action: [FailIndex]}
            message: needs backoffLimitPerIndex
      - jobs.check_container_names
      - jobs.check_success_policy
      - {required: [completions], when: {completionMode: [Indexed]}, message: is required for an Indexed Job}
      - {required: [backoffLimitPerIndex], when: {maxFailedIndexes: set}, message: is required with maxFailedIndexes}
      - {field: backoffLimitPerIndex, onlyWith: {completionMode: Indexed}}
      - {field: successPolicy, onlyWith: {completionMode: Indexed}}
      - forbidden: [maxFailedIndexes]
        when: conditions.exceeds(maxFailedIndexes, completions)
        message: cannot be more than completions
      - forbidden: [podReplacementPolicy]
        when: {podFailurePolicy: set}
        unless: {podReplacementPolicy: [Failed]}
        message: must be Failed when there is a podFailurePolicy
  PodFailurePolicy:
    checks: [maxItems: {rules: 20}]
  PodFailurePolicyRule:
    checks: [exactlyOne: [onExitCodes, onPodConditions]]
  PodFailurePolicyOnExitCodesRequirement:
    checks:
      - {forbidden: [values], unless: jobs.exit_codes_rise, message: "must rise, with no repeats"}
      - {forbidden: [values], when: {operator: [In], values: [0]}, message: cannot hold 0 with In}
  PodFailurePolicyOnPodConditionsPattern:
    # Before 1.34 only a Job got this, and a CronJob did not, so the facts of those releases lack it.
    defaults: [set: {status: "True"}]
    formats: {type: QUALIFIED_NAME, status: ["True", "False", Unknown]}
  SuccessPolicy:
    checks: [required: [rules], maxItems: {rules: 20}]
  SuccessPolicyRule:
    formats: {succeededCount: {min: 0}}
  JobTemplateSpec:
    checks:
      - {in: spec, forbidden: [selector], message: is set by the server}
      - {in: spec, forbidden: [manualSelector], when: {manualSelector: [true]}, message: cannot be true in a CronJob}
  CronJobSpec:
    formats:
      schedule: schedules.SCHEDULE
      timeZone: schedules.TIME_ZONE
      startingDeadlineSeconds: {min: 0}
      successfulJobsHistoryLimit: {min: 0}
      failedJobsHistoryLimit: {min: 0}
    checks:
      - {forbidden: [schedule], when: {schedule: {contains: TZ}}, message: cannot name a zone, hint: use spec.timeZone}
