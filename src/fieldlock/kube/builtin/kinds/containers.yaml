# A container and the types inside it.
types:
  Container:
    defaults: [containers.fill_pull_policy]
    formats: {name: DNS_LABEL, since 1.35: {restartPolicy: [Always, Never, OnFailure]}}
    checks:
      - required: [image]
      - since 1.35:
          - {required: [restartPolicy], when: {restartPolicyRules: set}, message: is required with restartPolicyRules}
          - maxItems: {restartPolicyRules: 20}
      - {unique: ports, by: [name]}
      - {unique: volumeDevices, by: [name]}
      - {unique: resizePolicy, by: [resourceName]}
      - {in: livenessProbe, formats: &oneSuccess {successThreshold: {min: 1, max: 1, mustBe: "1"}}}
      - {in: startupProbe, formats: *oneSuccess}
      - {in: readinessProbe, forbidden: [terminationGracePeriodSeconds], message: cannot be set on a readiness probe}
      - unless: {securityContext.privileged: [true]}
        checks:
          - in: volumeMounts[*]
            forbidden: [mountPropagation]
            when: {mountPropagation: [Bidirectional]}
            message: can be Bidirectional only in a privileged container
      - containers.check_devices
  ContainerPort:
    formats: {name: PORT_NAME, containerPort: PORT, hostPort: PORT}
  ContainerRestartRule:
    formats: {action: [Restart, since 1.36: [RestartAllContainers]]}
    checks: [required: [action, exitCodes]]
  ContainerRestartRuleOnExitCodes:
    formats: {operator: [In, NotIn]}
    checks: [required: [operator], maxItems: {values: 255}]
  ContainerResizePolicy:
    formats: {resourceName: [cpu, memory], restartPolicy: [NotRequired, RestartContainer]}
  EnvVar:
    formats:
      name: &envName {pattern: "[ -<>-~]+", maxLength: 1048576, mustBe: printable ASCII without '='}
    checks: [atMostOne: [value, valueFrom]]
  EnvVarSource:
    checks:
      - exactlyOne: [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef, since 1.35: [fileKeyRef]]
      - {in: fieldRef, formats: {fieldPath: containers.ENV_FIELD}}
  FileKeySelector:
    formats: {key: *envName, path: NO_BACKSTEPS}
    checks: [required: [key, path, volumeName]]
  EnvFromSource:
    formats: {prefix: *envName}
    checks: [exactlyOne: [configMapRef, secretRef]]
  ConfigMapKeySelector: &keySelector
    formats: {name: DNS_SUBDOMAIN, key: DATA_KEY}
    checks: [required: [name]]
  SecretKeySelector: *keySelector
  ConfigMapEnvSource: &envSource
    formats: {name: containers.SOURCE_NAME}
    checks: [required: [name]]
  SecretEnvSource: *envSource
  ObjectFieldSelector:
    formats: {apiVersion: [v1]}
  ResourceFieldSelector:
    formats:
      resource:
        pattern: (limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)
        mustBe: a limit or a request, as in limits.memory
    checks:
      - forbidden: [divisor]
        when: {resource: &cpu {contains: '\.cpu\Z'}}
        unless: {divisor: ["1", 1m]}
        message: &oneUnit must be one unit of the resource, such as 1m or 1Mi
      - forbidden: [divisor]
        unless: [resource: *cpu, divisor: {pattern: "1([kMGTPE]|[KMGTPE]i)?"}]
        message: *oneUnit
  ResourceRequirements:
    checks: [resources.check_requirements]
  core.v1.ResourceClaim:
    formats: {request: DNS_LABEL}
  VolumeMount:
    formats: {subPath: RELATIVE_PATH, subPathExpr: RELATIVE_PATH, recursiveReadOnly: [Disabled, IfPossible, Enabled]}
    checks:
      - atMostOne: [subPath, subPathExpr]
      - forbidden: [recursiveReadOnly]
        unless:
          - {recursiveReadOnly: [Disabled]}
          - {readOnly: [true], mountPropagation: [None, null]}
        message: needs readOnly, and no mountPropagation
  VolumeDevice:
    formats: {devicePath: NO_BACKSTEPS}
  Probe:
    formats:
      initialDelaySeconds: {min: 0}
      timeoutSeconds: {min: 0}
      periodSeconds: {min: 0}
      successThreshold: {min: 0}
      failureThreshold: {min: 0}
      terminationGracePeriodSeconds: {min: 1}
    checks: [exactlyOne: [exec, httpGet, tcpSocket, grpc]]
  LifecycleHandler:
    checks: [exactlyOne: [exec, httpGet, tcpSocket, sleep]]
  ExecAction:
    checks: [required: [command]]
  HTTPGetAction:
    formats: {port: PORT_OR_NAME}
  HTTPHeader:
    formats:
      name: {pattern: "[-A-Za-z0-9]+", maxLength: 1048576, mustBe: "letters, digits or '-'"}
  TCPSocketAction:
    formats: {port: PORT_OR_NAME}
  GRPCAction:
    formats: {port: PORT}
  SleepAction:
    formats: {seconds: {min: 0}}
    before 1.33:
      checks: [required: [seconds]]
  SecurityContext:
    formats: {runAsUser: USER_ID, runAsGroup: USER_ID}
    checks:
      - forbidden: [allowPrivilegeEscalation]
        when: [privileged: [true], capabilities.add: [CAP_SYS_ADMIN]]
        unless: {allowPrivilegeEscalation: [true]}
        message: cannot be false with privileged or CAP_SYS_ADMIN
  SeccompProfile:
    formats: {localhostProfile: RELATIVE_PATH}
    checks:
      - {field: localhostProfile, exactlyWith: {type: Localhost}}
  AppArmorProfile:
    formats:
      localhostProfile: {pattern: '(?s)\S(.*\S)?', maxLength: 4095, mustBe: text with no white space at its ends}
    checks:
      - {field: localhostProfile, exactlyWith: {type: Localhost}}
  WindowsSecurityContextOptions:
    formats:
      gmsaCredentialSpecName: DNS_SUBDOMAIN
      gmsaCredentialSpec: NOT_EMPTY
      runAsUserName:
        pattern: '([^\\]+\\)?(?![. ]+$)[^"/\\:;|=,+*?<>@\[\]\x00-\x1f]{1,104}'
        maxLength: 360
        mustBe: '[DOMAIN\]USER'
