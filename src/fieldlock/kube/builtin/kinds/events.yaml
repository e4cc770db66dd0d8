# Events. The core group lets nearly anything change, and the events group nearly nothing.
kinds:
  Event: {name: PATH_SEGMENT, anyFinalizer: true}
  Event.events.k8s.io:
    rechecksName: false
    createChecks:
      - required: [eventTime, type]
      - forbidden: [deprecatedSource, deprecatedFirstTimestamp, deprecatedLastTimestamp, deprecatedCount]
        message: cannot be set on a new event
    locks:
      - {path: regarding, remedy: &record record a new event}
      - {path: related, remedy: *record}
      - {path: reason, remedy: *record}
      - {path: note, remedy: *record}
      - {path: type, remedy: *record}
      - {path: action, remedy: *record}
      - {path: eventTime, remedy: *record}
      - {path: reportingController, remedy: *record}
      - {path: reportingInstance, remedy: *record}
      - {path: deprecatedSource, remedy: *record}
      - {path: deprecatedFirstTimestamp, remedy: *record}
      - {path: deprecatedLastTimestamp, remedy: *record}
      - {path: deprecatedCount, remedy: *record}

# An event with an eventTime gets the newer validation, whichever group it comes through.
types:
  core.v1.Event:
    checks:
      - events.check_namespace(involvedObject)
      - when: {eventTime: set}
        checks:
          - required: [reportingComponent, reportingInstance, action, reason]
          - formats: {reportingComponent: QUALIFIED_NAME}
  events.v1.Event:
    formats:
      type: [Normal, Warning]
      reportingInstance: {maxBytes: 128}
      action: {maxBytes: 128}
      reason: {maxBytes: 128}
      note: {maxBytes: 1024}
    checks:
      - events.check_namespace(regarding)
      - when: {eventTime: set}
        checks:
          - required: [reportingController, reportingInstance, action, reason]
          - formats: {reportingController: QUALIFIED_NAME}
  events.v1.EventSeries:
    formats: {count: {min: 2}}
    checks: [required: [count, lastObservedTime]]
