# Endpoints and EndpointSlices.
kinds:
  EndpointSlice:
    locks: [path: addressType]

types:
  EndpointSubset:
    checks:
      - {required: [addresses], unless: {notReadyAddresses: set}, message: is required without notReadyAddresses}
      - {forbidden: [ports], when: services.lacks_port_names, message: must all have names when there are several}
  EndpointAddress:
    formats:
      before 1.36: {ip: addresses.REACHABLE_ADDRESS}
      since 1.36: {ip: addresses.STRICT_REACHABLE_ADDRESS}
      hostname: DNS_LABEL
      nodeName: DNS_SUBDOMAIN
  core.v1.EndpointPort:
    formats: {name: DNS_LABEL, port: PORT, appProtocol: QUALIFIED_NAME}
  EndpointSlice:
    checks:
      - {when: {addressType: [IPv4]}, formats: {"endpoints[*].addresses[*]": addresses.REACHABLE_IPV4}}
      - {when: {addressType: [IPv6]}, formats: {"endpoints[*].addresses[*]": addresses.REACHABLE_IPV6}}
      - {when: {addressType: [FQDN]}, formats: {"endpoints[*].addresses[*]": addresses.FQDN}}
      - since 1.36:
          - {unless: {addressType: [FQDN]}, formats: {"endpoints[*].addresses[*]": addresses.STRICT_ADDRESS}}
      - maxItems: {endpoints: 1000}
      - {forbidden: [ports], when: "conditions.repeats(ports, name)", message: cannot repeat a name}
  Endpoint:
    formats: {hostname: DNS_LABEL, nodeName: DNS_SUBDOMAIN}
    checks: [maxItems: {addresses: 100}]
  EndpointHints:
    checks:
      - {unique: forZones, by: [name]}
      - {unique: forNodes, by: [name]}
  ForZone:
    formats: {name: LABEL_VALUE}
  ForNode:
    formats: {name: DNS_SUBDOMAIN}
  discovery.v1.EndpointPort:
    formats: {name: DNS_LABEL, appProtocol: QUALIFIED_NAME}
