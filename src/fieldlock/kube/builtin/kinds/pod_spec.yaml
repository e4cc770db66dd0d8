# A pod's spec, in a Pod or in a template.
include: [labels, containers, volumes, placement]

types:
  PodTemplateSpec:
    checks:
      - labels.check_template_metadata
      - pod_spec.check_apparmor_annotations
      - {in: spec, forbidden: [ephemeralContainers], message: can only be added to a running pod}
  PodSpec:
    defaults: [pod_spec.fill_service_account]
    since 1.34:
      before 1.35:
        dropped: [path: "containers[*].restartPolicy", {path: "initContainers[*].restartPolicy", keeps: [Always]}]
    formats:
      activeDeadlineSeconds: {min: 1, max: 2147483647}
      hostname: DNS_LABEL
      hostnameOverride: pod_spec.HOSTNAME
      subdomain: DNS_LABEL
      nodeName: DNS_SUBDOMAIN
      priorityClassName: DNS_SUBDOMAIN
      runtimeClassName: DNS_SUBDOMAIN
      serviceAccountName: DNS_SUBDOMAIN
    checks:
      - labels: nodeSelector
      - before 1.34:
          - {forbidden: ["containers[*].restartPolicy"], message: can be set only on an init container}
          - formats: {"initContainers[*].restartPolicy": [Always]}
      - pod_spec.check_init_container_names
      - in: initContainers[*]
        checks:
          - forbidden: [lifecycle, livenessProbe, readinessProbe, startupProbe]
            unless: &sidecar {restartPolicy: [Always]}
            message: "needs restartPolicy: Always on an init container"
          - before 1.36:
              - {forbidden: [restartPolicyRules], when: *sidecar, message: cannot be set on a sidecar}
          - since 1.36:
              - unless: *sidecar
                formats:
                  resizePolicy[*].restartPolicy: {anyOf: [[NotRequired]], mustBe: "NotRequired, except in a sidecar"}
      - forbidden: [hostnameOverride]
        when: [hostNetwork: [true], setHostnameAsFQDN: [true]]
        message: cannot be set together with hostNetwork or setHostnameAsFQDN
      - pod_spec.check_container_needs
      - unless: {hostUsers: [false]}
        checks:
          - in: &containerContexts ["containers[*].securityContext", "initContainers[*].securityContext"]
            forbidden: [procMount]
            when: {procMount: [Unmasked]}
            message: can be Unmasked only when hostUsers is false
      - when: {restartPolicy: [Never]}
        checks:
          - in: ["containers[*].resizePolicy[*]", "initContainers[*].resizePolicy[*]"]
            forbidden: [restartPolicy]
            when: {restartPolicy: [RestartContainer]}
            message: must be NotRequired in a pod that never restarts
      - pod_spec.check_host_ports
      - forbidden: [hostNetwork, hostPID, hostIPC]
        when: {hostUsers: [false]}
        message: cannot be true when hostUsers is false
      - forbidden: [shareProcessNamespace]
        when: {shareProcessNamespace: [true], hostPID: [true]}
        message: cannot be true together with hostPID
      - when: {hostNetwork: [true]}
        checks:
          - in: securityContext.sysctls[*]
            forbidden: [name]
            when: {name: {startsWith: [net., net/]}}
            message: cannot be set when hostNetwork is true
      - {required: [dnsConfig.nameservers], when: {dnsPolicy: [None]}, message: is required when dnsPolicy is None}
      - unless: {hostNetwork: [true]}
        checks:
          - in: &allContexts [securityContext, "containers[*].securityContext", "initContainers[*].securityContext"]
            forbidden: [windowsOptions.hostProcess]
            when: {windowsOptions.hostProcess: [true]}
            message: needs hostNetwork
      - when: {os.name: [linux]}
        checks:
          - {in: *allContexts, forbidden: [windowsOptions], message: cannot be set on linux}
      - when: {os.name: [windows]}
        checks:
          - in: *allContexts
            forbidden: [appArmorProfile, runAsGroup, runAsUser, seLinuxOptions, seccompProfile]
            message: &notOnWindows cannot be set on windows
          - in: securityContext
            forbidden:
              [fsGroup, fsGroupChangePolicy, seLinuxChangePolicy, supplementalGroups, supplementalGroupsPolicy, sysctls]
            message: *notOnWindows
          - in: *containerContexts
            forbidden: [allowPrivilegeEscalation, capabilities, privileged, procMount, readOnlyRootFilesystem]
            message: *notOnWindows
          - {forbidden: [hostUsers, hostPID, hostIPC, shareProcessNamespace, resources], message: *notOnWindows}
      - resources.check_amounts(overhead)
      - {forbidden: [resources.claims], message: cannot be set for a whole pod}
      - pod_spec.check_pod_resources
  PodSecurityContext:
    formats:
      runAsUser: USER_ID
      runAsGroup: USER_ID
      fsGroup: USER_ID
      supplementalGroups: USER_ID
      seLinuxChangePolicy: [Recursive, since 1.37: [MountOption]]
    checks:
      - {unique: sysctls, by: [name]}
  Sysctl:
    formats:
      name:
        pattern: ([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?
        mustBe: a name like net.core.somaxconn
  PodOS:
    formats: {name: [linux, windows]}
  PodDNSConfig:
    formats:
      nameservers: addresses.ADDRESS
      since 1.36: {nameservers: addresses.STRICT_ADDRESS}
      before 1.33: {searches: pod_spec.SEARCH_DOMAIN}
      since 1.33: {searches: pod_spec.RELAXED_SEARCH_DOMAIN}
    checks: [maxItems: {nameservers: 3, searches: 32}]
  PodDNSConfigOption:
    checks: [required: [name]]
  HostAlias:
    formats: {ip: addresses.ADDRESS, since 1.36: {ip: addresses.STRICT_ADDRESS}, hostnames: DNS_SUBDOMAIN}
  PodReadinessGate:
    formats: {conditionType: QUALIFIED_NAME}
  PodSchedulingGate:
    formats: {name: QUALIFIED_NAME}
  PodResourceClaim:
    formats: {name: DNS_LABEL, resourceClaimName: DNS_SUBDOMAIN, resourceClaimTemplateName: DNS_SUBDOMAIN}
    checks: [exactlyOne: [resourceClaimName, resourceClaimTemplateName]]
