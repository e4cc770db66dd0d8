# Services.
kinds:
  Service:
    before 1.36: {name: LETTER_FIRST_LABEL}
    since 1.36: {name: DNS_LABEL}
    since 1.34: {rechecksName: false}
    carryOver: services.carry_over
    createChecks:
      - {in: spec, required: [clusterIP], when: {clusterIPs: set}, message: is required with clusterIPs}
    locks:
      - path: spec.clusterIP
        condition: unless the type is, or becomes, ExternalName
        when: services.keeps_cluster_ip
        find: services.address_changes
        evenIfUnchanged: true
        remedy: >-
          keep the address that the Service has, or delete the Service and create it again;
          it gets new addresses, and any load balancer is replaced
      - path: spec.ipFamilies
        rule: cannot change its first family
        condition: unless the Service is headless
        when: services.keeps_allocated_ip
        find: services.family_changes
        remedy: delete the Service and create it again; it gets new addresses, and any load balancer is replaced
      - path: spec.ipFamilyPolicy
        rule: must become SingleStack
        condition: for the Service to give up its second family
        when: services.keeps_cluster_ip
        find: services.second_family_lost
        evenIfUnchanged: true
        remedy: set ipFamilyPolicy to SingleStack
      - path: spec.loadBalancerClass
        condition: while the type stays LoadBalancer
        when: services.keeps_load_balancer
        remedy: >-
          change the type to ClusterIP and back, or delete the Service and create it again;
          it gets new addresses, and any load balancer is replaced
      - path: spec.healthCheckNodePort
        condition: while the type stays LoadBalancer and externalTrafficPolicy stays Local
        when: services.keeps_health_port
        find: services.allocated_changes
        remedy: >-
          leave the field out, or delete the Service and create it again;
          it gets new addresses, and any load balancer is replaced

types:
  ServiceSpec:
    defaults:
      - set: {type: ClusterIP}
      - services.fill_session_affinity
      - {set: {externalTrafficPolicy: Cluster}, when: services.is_external}
      - {set: {internalTrafficPolicy: Cluster}, unless: {type: [ExternalName]}}
      - {set: {allocateLoadBalancerNodePorts: true}, when: {type: [LoadBalancer]}}
    formats:
      clusterIP: &clusterIP {anyOf: [[None], addresses.ADDRESS]}
      clusterIPs: *clusterIP
      externalIPs: addresses.REACHABLE_ADDRESS
      externalTrafficPolicy: [Cluster, Local]
      healthCheckNodePort: PORT
      ipFamilies: [IPv4, IPv6]
      loadBalancerClass: QUALIFIED_NAME
      loadBalancerSourceRanges: services.SOURCE_RANGE
      trafficDistribution:
        - PreferClose
        - since 1.34: [PreferSameZone, PreferSameNode]
      since 1.36:
        clusterIP: &strictClusterIP {anyOf: [[None], addresses.STRICT_ADDRESS]}
        clusterIPs: *strictClusterIP
        externalIPs: addresses.STRICT_REACHABLE_ADDRESS
        loadBalancerSourceRanges: services.STRICT_SOURCE_RANGE
    checks:
      - required: [ports]
        unless: [type: [ExternalName], clusterIP: [None]]
        message: is required unless the Service is headless
      - {unique: ports, by: [name]}
      - unique: ipFamilies
      - services.check_ip_families
      - labels: selector
      - when: conditions.has_several(ports)
        checks:
          - {in: "ports[*]", required: [name], message: is required when there are several ports}
      - {forbidden: ["ports[*].nodePort"], when: {type: [ClusterIP]}, message: cannot be set when type is ClusterIP}
      - services.check_node_ports
      - services.check_addresses
      - {field: allocateLoadBalancerNodePorts, onlyWith: {type: LoadBalancer}}
      - {field: loadBalancerClass, onlyWith: {type: LoadBalancer}}
      - {field: loadBalancerSourceRanges, onlyWith: {type: LoadBalancer}}
      - forbidden: [externalTrafficPolicy]
        unless: services.is_external
        message: needs a Service that is reached from outside
      - forbidden: [healthCheckNodePort]
        unless: services.has_health_port
        message: needs a LoadBalancer with Local traffic
  ServicePort:
    defaults: [services.fill_port]
    formats: {name: DNS_LABEL, port: PORT, nodePort: PORT, targetPort: PORT_OR_NAME, appProtocol: QUALIFIED_NAME}
  ClientIPConfig:
    formats: {timeoutSeconds: {min: 1, max: 86400}}
