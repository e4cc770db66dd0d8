# The kinds of the networking group.
include: [labels]

kinds:
  Ingress:
    createChecks: [networking.check_one_class]
  IngressClass:
    locks: [path: spec.controller]
  IPAddress:
    name: addresses.CANONICAL_ADDRESS
    locks: [path: spec.parentRef]
  ServiceCIDR:
    rechecksName: false
    locks:
      - path: spec.cidrs
        condition: but for adding a second family
        when: networking.gains_no_second_family
        remedy: add another ServiceCIDR for the new range

types:
  IngressSpec:
    formats: {ingressClassName: DNS_SUBDOMAIN}
    checks:
      - {required: [rules], unless: {defaultBackend: set}, message: is required without a defaultBackend}
  IngressRule:
    formats: {host: networking.HOST}
    checks:
      - {forbidden: [host], when: {host: addresses.ADDRESS}, message: cannot be an IP address}
  IngressTLS:
    formats: {hosts: networking.HOST, secretName: DNS_SUBDOMAIN}
  HTTPIngressPath:
    checks:
      - {required: [path], when: {pathType: [Exact, Prefix]}, message: must start with /}
      - {forbidden: [path], unless: {path: {startsWith: [/]}}, message: must start with /}
      - forbidden: [path]
        when: {pathType: [Exact, Prefix], path: {contains: '//|%2[fF]|/\.\.?(/|\Z)'}}
        message: cannot have //, %2F, or . or .. as a segment
  IngressBackend:
    checks: [exactlyOne: [service, resource]]
  IngressServiceBackend:
    formats: {name: LETTER_FIRST_LABEL, since 1.36: {name: DNS_LABEL}}
  ServiceBackendPort:
    formats: {name: PORT_NAME, number: PORT}
    checks: [exactlyOne: [name, number]]
  TypedLocalObjectReference:
    formats: &reference {apiGroup: DNS_SUBDOMAIN, kind: PATH_SEGMENT, name: PATH_SEGMENT}
  IngressClassSpec:
    formats: {controller: DOMAIN_AND_PATH}
    checks: [required: [controller]]
  IngressClassParametersReference:
    formats: {<<: *reference, scope: [Cluster, Namespace], namespace: DNS_LABEL}
    checks:
      - {field: namespace, exactlyWith: {scope: Namespace}}
  NetworkPolicySpec:
    defaults:
      - {set: {policyTypes: [Ingress, Egress]}, when: {egress: set}}
      - set: {policyTypes: [Ingress]}
    checks: [maxItems: {policyTypes: 2}]
  NetworkPolicyPeer:
    checks: [networking.check_peer]
  NetworkPolicyPort:
    formats: {port: PORT_OR_NAME, endPort: PORT}
    checks:
      - {forbidden: [endPort], when: networking.is_no_range, message: needs a numeric port that is no higher}
  IPBlock:
    formats:
      before 1.36: {cidr: addresses.NETWORK, except: addresses.NETWORK}
      since 1.36: {cidr: addresses.STRICT_NETWORK, except: addresses.STRICT_NETWORK}
    checks: [networking.check_exceptions]
  ParentReference:
    formats: {group: DNS_SUBDOMAIN, resource: PATH_SEGMENT, name: PATH_SEGMENT, namespace: PATH_SEGMENT}
  ServiceCIDRSpec:
    formats: {cidrs: addresses.CANONICAL_NETWORK}
    checks: [required: [cidrs], addresses.check_families(cidrs)]
