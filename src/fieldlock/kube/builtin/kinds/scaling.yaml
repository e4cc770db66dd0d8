# HorizontalPodAutoscalers and PodDisruptionBudgets.
include: [labels]

kinds:
  HorizontalPodAutoscaler:
    rechecksName: false
    neverValidated:
      - spec.metrics[*].object.metric.selector
      - spec.metrics[*].pods.metric.selector
      - spec.metrics[*].external.metric.selector
  PodDisruptionBudget: {name: PATH_SEGMENT, anyFinalizer: true}

types:
  HorizontalPodAutoscaler:
    checks:
      - since 1.37:
          - forbidden: [spec.minReplicas]
            when: {spec.minReplicas: [0]}
            unless: workloads.can_scale_from_zero
            message: can be 0 only with an Object or External metric
  HorizontalPodAutoscalerSpec:
    formats:
      before 1.37: {minReplicas: {min: 1}}
      since 1.37: {minReplicas: {min: 0}}
      maxReplicas: {min: 1}
      targetCPUUtilizationPercentage: {min: 1}
    checks:
      - forbidden: [maxReplicas]
        when: conditions.exceeds(minReplicas, maxReplicas)
        message: cannot be less than minReplicas
      - since 1.34: [workloads.check_target_group]
  CrossVersionObjectReference:
    formats: {kind: PATH_SEGMENT, name: PATH_SEGMENT}
  MetricSpec:
    formats: {type: [Object, Pods, Resource, ContainerResource, External]}
    checks:
      - {field: object, exactlyWith: {type: Object}}
      - {field: pods, exactlyWith: {type: Pods}}
      - {field: resource, exactlyWith: {type: Resource}}
      - {field: containerResource, exactlyWith: {type: ContainerResource}}
      - {field: external, exactlyWith: {type: External}}
  MetricIdentifier:
    formats: {name: PATH_SEGMENT}
  MetricTarget:
    formats:
      type: [Utilization, Value, AverageValue]
      value: resources.POSITIVE_AMOUNT
      averageValue: resources.POSITIVE_AMOUNT
      averageUtilization: {min: 1}
  ResourceMetricSource:
    checks:
      - {in: target, exactlyOne: [averageUtilization, averageValue]}
  ContainerResourceMetricSource:
    formats: {name: resources.CONTAINER_RESOURCE, container: DNS_LABEL}
    checks:
      - {in: target, exactlyOne: [averageUtilization, averageValue]}
  PodsMetricSource:
    checks:
      - {in: target, required: [averageValue]}
  ExternalMetricSource:
    checks:
      - {in: target, exactlyOne: [value, averageValue]}
  ObjectMetricSource:
    checks:
      - {in: target, required: [value], unless: {averageValue: set}, message: is required without averageValue}
  HPAScalingRules:
    keepsEmpty: [policies]
    formats:
      stabilizationWindowSeconds: {min: 0, max: 3600}
      selectPolicy: [Max, Min, Disabled]
      tolerance: resources.NOT_NEGATIVE_AMOUNT
    checks:
      - {forbidden: [policies], unless: {policies: NOT_EMPTY}, message: cannot be empty}
  HPAScalingPolicy:
    formats: {type: [Pods, Percent], value: {min: 1}, periodSeconds: {min: 1, max: 1800}}
    checks: [required: [type]]
  PodDisruptionBudgetSpec:
    formats: {minAvailable: COUNT_OR_SHARE, maxUnavailable: COUNT_OR_SHARE}
    checks: [atMostOne: [minAvailable, maxUnavailable]]
