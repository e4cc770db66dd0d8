# A pod's spec, wherever it stands.
include: [labels, containers, volumes, placement]

types:
  PodTemplateSpec:
    checks:
      - labels.check_template_metadata
      - pod_spec.check_apparmor_annotations
      - {in: spec, forbidden: [ephemeralContainers], message: can only be added to a running pod}
  PodSpec:
    defaults:
      - pod_spec.fill_service_account
      - since 1.34: [pod_spec.drop_restart_policies]
    formats:
      activeDeadlineSeconds: {min: 1, max: 2147483647}
      hostname: DNS_LABEL
      subdomain: DNS_LABEL
      nodeName: DNS_SUBDOMAIN
      priorityClassName: DNS_SUBDOMAIN
      runtimeClassName: DNS_SUBDOMAIN
      serviceAccountName: DNS_SUBDOMAIN
    checks:
      - labels: nodeSelector
      - {in: "containers[*]", forbidden: [restartPolicy], message: can be set only on an init container}
      - pod_spec.check_init_containers
      - pod_spec.check_container_needs
      - pod_spec.check_host_ports
      - forbidden: [hostNetwork, hostPID, hostIPC]
        when: {hostUsers: [false]}
        message: cannot be true when hostUsers is false
      - forbidden: [shareProcessNamespace]
        when: {shareProcessNamespace: [true], hostPID: [true]}
        message: cannot be true together with hostPID
      - pod_spec.check_network
      - pod_spec.check_operating_system
      - pod_spec.check_pod_resources
  PodSecurityContext:
    formats:
      runAsUser: USER_ID
      runAsGroup: USER_ID
      fsGroup: USER_ID
      supplementalGroups: USER_ID
      seLinuxChangePolicy: [Recursive, MountOption]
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
      before 1.33: {searches: pod_spec.SEARCH_DOMAIN}
      since 1.33: {searches: pod_spec.RELAXED_SEARCH_DOMAIN}
    checks: [maxItems: {nameservers: 3, searches: 32}]
  PodDNSConfigOption:
    checks: [required: [name]]
  HostAlias:
    formats: {ip: addresses.ADDRESS, hostnames: DNS_SUBDOMAIN}
  PodReadinessGate:
    formats: {conditionType: QUALIFIED_NAME}
  PodSchedulingGate:
    formats: {name: QUALIFIED_NAME}
  PodResourceClaim:
    formats: {name: DNS_LABEL, resourceClaimName: DNS_SUBDOMAIN, resourceClaimTemplateName: DNS_SUBDOMAIN}
    checks: [exactlyOne: [resourceClaimName, resourceClaimTemplateName]]
