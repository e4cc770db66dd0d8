apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-azure-cluster
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AzureCluster, template: AzureClusterTemplate}
  upstream: {name: cluster-api-provider-azure, version: 69ec3a4}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the cluster's network and, if CAPZ created it, its resource group with everything in it
  deletionLosesWhen: "!('cluster.x-k8s.io/managed-by' in object.metadata.?annotations.orValue({}))"

  defaults:
    - {path: spec.controlPlaneEnabled, kinds: &cluster [AzureCluster], value: true}
    - {path: spec.azureEnvironment, over: empty, value: AzurePublicCloud}
    - &named {path: spec.resourceGroup, kinds: *cluster, over: empty, expression: object.metadata.name}
    - {<<: *named, path: spec.networkSpec.vnet.resourceGroup, expression: object.spec.resourceGroup}
    - {<<: *named, path: spec.networkSpec.vnet.name, expression: object.metadata.name + '-vnet'}
    - {<<: *named, path: "spec.networkSpec.vnet.peerings[*].resourceGroup", expression: object.spec.resourceGroup}
    - {path: spec.networkSpec.vnet.cidrBlocks, value: [10.0.0.0/8]}

    - &bastion
      path: spec.bastionSpec.azureBastion.subnet
      createParents: false
      value: {}
    - {<<: *bastion, path: spec.bastionSpec.azureBastion.subnet.cidrBlocks, value: [10.255.255.224/27]}
    - {<<: *bastion, path: spec.bastionSpec.azureBastion.subnet.role, value: bastion}
    - {<<: *bastion, path: spec.bastionSpec.azureBastion.subnet.name, kinds: [AzureClusterTemplate], value: ""}
    - {<<: *bastion, path: spec.bastionSpec.azureBastion.subnet.name, kinds: *cluster, over: empty, value: AzureBastionSubnet}
    - {<<: *bastion, path: spec.bastionSpec.azureBastion.sku, kinds: *cluster, value: Basic}
    - {<<: *bastion, path: spec.bastionSpec.azureBastion.publicIP, kinds: *cluster}
    - &named-member
      <<: *named
      path: spec.bastionSpec.azureBastion.name
      createParents: false
      expression: object.metadata.name + '-azure-bastion'
    - <<: *named-member
      path: spec.bastionSpec.azureBastion.publicIP.name
      expression: object.metadata.name + '-azure-bastion-pip'

    # A subnet is added for each role that none has. A template gets a warning in its place.
    - {path: spec.networkSpec.subnets, value: []}
    - path: spec.networkSpec.subnets
      over: anything
      when: |-
        object.spec[?'controlPlaneEnabled'].orValue(true)
        && !object.spec.networkSpec.subnets.exists(subnet, subnet.?role.orValue('') in ['control-plane', 'cluster'])
      kinds: *cluster
      expression: "object.spec.networkSpec.subnets + [{'role': 'control-plane'}]"
    - path: spec.networkSpec.subnets
      over: anything
      when: "!object.spec.networkSpec.subnets.exists(subnet, subnet.?role.orValue('') in ['node', 'cluster'])"
      kinds: *cluster
      expression: |-
        object.spec.networkSpec.subnets + [{
          'role': dyn('node'),
          'name': dyn(object.metadata.name + '-node-subnet'),
          'natGateway': dyn({'name': object.metadata.name + '-node-natgw'})}]
    - <<: *named
      path: spec.networkSpec.subnets[*].name
      when: &has-defaults |-
        item.?role.orValue('') in ['node', 'cluster']
        || (item.?role.orValue('') == 'control-plane' && object.spec[?'controlPlaneEnabled'].orValue(true))
      expression: |-
        object.metadata.name + (item.role == 'cluster' ? '-subnet' : item.role == 'control-plane' ? '-controlplane-subnet'
          : '-node-subnet-' + string(object.spec.networkSpec.subnets.filter(s, s.role == 'node').indexOf(item) + 1))
    - path: spec.networkSpec.subnets[*].cidrBlocks
      when: *has-defaults
      expression: |-
        ['10.' + string(object.spec.networkSpec.subnets.filter(s, s.?role.orValue('') == 'node').indexOf(item) + 1) + '.0.0/16']
    - <<: *named
      path: spec.networkSpec.subnets[*].securityGroup.name
      when: *has-defaults
      expression: "object.metadata.name + {'cluster': '-nsg', 'control-plane': '-controlplane-nsg', 'node': '-node-nsg'}[item.role]"
    - {path: "spec.networkSpec.subnets[*].securityGroup.securityRules[*].direction", over: empty, value: Inbound}
    - <<: *named
      path: spec.networkSpec.subnets[*].routeTable.name
      when: item.?role.orValue('') in ['node', 'cluster']
      expression: "object.metadata.name + (item.role == 'node' ? '-node-routetable' : '-routetable')"
    - <<: *named
      path: spec.networkSpec.subnets[*].routeTable.name
      when: item.?role.orValue('') == 'control-plane' && object.spec.controlPlaneEnabled
      expression: object.spec.networkSpec.subnets.filter(s, s.?role.orValue('') in ['node', 'cluster'])[0].routeTable.name
    - <<: *named
      path: spec.networkSpec.subnets[*].natGateway.name
      when: |-
        item.?id.orValue('') == '' && (item.?role.orValue('') == 'cluster'
          || (item.?role.orValue('') == 'node' && !item.cidrBlocks.exists(block, block.contains(':'))))
      expression: |-
        object.metadata.name + (item.role == 'cluster' ? '-natgw'
          : '-node-natgw-' + string(object.spec.networkSpec.subnets.filter(s, s.?role.orValue('') == 'node').indexOf(item) + 1))
    - <<: *named-member
      path: spec.networkSpec.subnets[*].natGateway.ip.name
      expression: "'pip-' + item.natGateway.?name.orValue('')"

    - {path: spec.networkSpec.apiServerLB.type, over: empty, value: Public}
    - {path: spec.networkSpec.apiServerLB.sku, over: empty, value: Standard}
    - {path: spec.networkSpec.apiServerLB.idleTimeoutInMinutes, value: 4}
    - <<: *named
      path: spec.networkSpec.apiServerLB.name
      createParents: false
      expression: "object.metadata.name + (object.spec.networkSpec.apiServerLB.type == 'Public' ? '-public-lb' : '-internal-lb')"
    - <<: *named
      path: spec.networkSpec.apiServerLB.backendPool.name
      when: has(object.spec.networkSpec.apiServerLB)
      expression: object.spec.networkSpec.apiServerLB.name + '-backendPool'
    - path: spec.networkSpec.apiServerLB.frontendIPs
      kinds: *cluster
      over: anything
      createParents: false
      when: size(object.spec.networkSpec.apiServerLB.?frontendIPs.orValue([])) == 0
      expression: |-
        cel.bind(name, dyn(object.spec.networkSpec.apiServerLB.name + '-frontEnd'),
          object.spec.networkSpec.apiServerLB.type == 'Public'
            ? [{'name': name, 'publicIP': dyn({'name': 'pip-' + object.metadata.name + '-apiserver'})}]
            : [{'name': name, 'privateIP': dyn('10.0.0.100')}])
    - {path: spec.networkSpec.apiServerLB, kinds: *cluster, over: anything, when: "!object.spec.controlPlaneEnabled", value: null}

    - path: spec.networkSpec.nodeOutboundLB
      when: |-
        object.spec.networkSpec.?apiServerLB.?type.orValue('') == 'Public' && object.spec.networkSpec.subnets.exists(s,
          s.?role.orValue('') in ['node', 'cluster'] && s.cidrBlocks.exists(block, block.contains(':')))
      value: {}
    - &forced {path: spec.networkSpec.nodeOutboundLB.type, createParents: false, over: anything, value: Public}
    - {<<: *forced, path: spec.networkSpec.nodeOutboundLB.sku, value: Standard}
    - {path: spec.networkSpec.nodeOutboundLB.idleTimeoutInMinutes, createParents: false, value: 4}
    - {<<: *named-member, path: spec.networkSpec.nodeOutboundLB.name, expression: object.metadata.name}
    - <<: *named
      path: spec.networkSpec.nodeOutboundLB.backendPool.name
      when: has(object.spec.networkSpec.nodeOutboundLB)
      expression: object.spec.networkSpec.nodeOutboundLB.name + '-outboundBackendPool'

    - <<: *forced
      path: spec.networkSpec.controlPlaneOutboundLB.type
      when: object.spec[?'controlPlaneEnabled'].orValue(true)
    - {<<: *forced, path: spec.networkSpec.controlPlaneOutboundLB.sku, value: Standard}
    - {path: spec.networkSpec.controlPlaneOutboundLB.idleTimeoutInMinutes, createParents: false, value: 4}
    - {path: spec.networkSpec.controlPlaneOutboundLB.frontendIPsCount, kinds: *cluster, createParents: false, value: 1}
    # The webhook writes these anew from the name and the count, so what a manifest says of them changes nothing.
    - {<<: *forced, path: spec.networkSpec.controlPlaneOutboundLB.frontendIPs, kinds: *cluster, value: []}
    - <<: *named-member
      path: spec.networkSpec.controlPlaneOutboundLB.name
      expression: object.metadata.name + '-outbound-lb'
    - <<: *named
      path: spec.networkSpec.controlPlaneOutboundLB.backendPool.name
      when: has(object.spec.networkSpec.controlPlaneOutboundLB)
      expression: object.metadata.name + '-outbound-lb-outboundBackendPool'

  fields:
    - path: spec
      kinds: [AzureClusterTemplate]
      compare: emptyIsAbsent
      hint: Create a template under a new name, and refer to that one.
    - &locked {path: spec.resourceGroup, kinds: *cluster, compare: emptyIsAbsent}
    - {<<: *locked, path: spec.subscriptionID}
    - {<<: *locked, path: spec.location}
    - {<<: *locked, path: spec.azureEnvironment}
    - <<: *locked
      path: spec.cloudProviderConfigOverrides
      compare: zeroIsAbsent
      when: has(oldObject.spec.cloudProviderConfigOverrides)
    - name: no-late-overrides
      path: spec.cloudProviderConfigOverrides
      kinds: *cluster
      when: "!has(oldObject.spec.cloudProviderConfigOverrides)"
    - {<<: *locked, path: spec.networkSpec.privateDNSZoneName}
    - {<<: *locked, path: spec.networkSpec.privateDNSZoneResourceGroup}
    - {<<: *locked, path: spec.networkSpec.privateDNSZone}
    - {<<: *locked, path: spec.networkSpec.controlPlaneOutboundLB}
    - &endpoint
      path: spec.controlPlaneEndpoint.host
      kinds: *cluster
      rule: setOnce
      compare: zeroIsAbsent
      filled: {by: the controller}
    - {<<: *endpoint, path: spec.controlPlaneEndpoint.port}
    - {path: spec.bastionSpec.azureBastion, kinds: *cluster, rule: setOnce, compare: zeroIsAbsent}

    - &api-server
      path: spec.networkSpec.apiServerLB.name
      kinds: *cluster
      when: object.spec.controlPlaneEnabled && oldObject.spec.controlPlaneEnabled
    - {<<: *api-server, path: spec.networkSpec.apiServerLB.sku}
    - {<<: *api-server, path: spec.networkSpec.apiServerLB.type}
    - {<<: *api-server, path: spec.networkSpec.apiServerLB.idleTimeoutInMinutes}
    - {<<: *api-server, path: spec.networkSpec.apiServerLB.availabilityZones, compare: unordered}
    - path: spec.networkSpec.nodeOutboundLB.availabilityZones
      kinds: *cluster
      compare: unordered
      when: has(object.spec.networkSpec.nodeOutboundLB) && has(oldObject.spec.networkSpec.nodeOutboundLB)
    - &with-ipv6
      <<: *locked
      path: spec.networkSpec.nodeOutboundLB.name
      when: |-
        [object, oldObject].all(side, has(side.spec.networkSpec.nodeOutboundLB)) && object.spec.networkSpec.subnets.exists(s,
          s.?role.orValue('') in ['node', 'cluster'] && s.cidrBlocks.exists(block, block.contains(':')))
    - {<<: *with-ipv6, path: spec.networkSpec.nodeOutboundLB.id}
    - {<<: *with-ipv6, path: spec.networkSpec.nodeOutboundLB.idleTimeoutInMinutes}

    - {<<: *locked, path: "spec.networkSpec.subnets[name].securityGroup.name"}
    - {<<: *locked, path: "spec.networkSpec.subnets[name].routeTable.name", rule: setOnce}
    - {<<: *locked, path: "spec.networkSpec.subnets[name].natGateway.name", rule: setOnce}
    # The controller tags a virtual network that it created, and copies the tags into the stored object.
    - path: spec.networkSpec.subnets[name].cidrBlocks
      kinds: *cluster
      when: |-
        oldObject.spec.networkSpec.vnet.?tags[?('sigs.k8s.io_cluster-api-provider-azure_cluster_' + object.metadata.name)]
          .orValue('') == 'owned'
    - name: subnet-ranges-of-own-network
      path: spec.networkSpec.subnets[name].cidrBlocks
      kinds: *cluster
      when: "!stored && !has(oldObject.spec.networkSpec.vnet.tags)"
      severity: warning
      message: "cannot be judged: the change is refused if CAPZ created the virtual network"
      hint: Compare with the stored object, or plan with --live.

  checks:
    - name: api-server-address
      path: spec.networkSpec.apiServerLB.frontendIPs
      kinds: *cluster
      operations: [update]
      each: |-
        [self, oldObject.spec.networkSpec.?apiServerLB.?frontendIPs.orValue([])]
          .map(fronts, fronts.map(front, front.?privateIP.orValue('') != '', front.privateIP))
          .map(addresses, size(addresses) > 0, addresses[0]).distinct().size() <= 1
      message: the API server's private address cannot be changed after creation
      hint: Revert it, or create a new cluster and move the workloads there.
    - path: metadata.name
      kinds: *cluster
      operations: [create]
      each: self.matches('^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$')
      message: must be 2 to 44 lower-case letters and digits, with hyphens only inside
    - path: spec.identityRef
      kinds: *cluster
      expression: object.spec.?identityRef.?kind.orValue('') == 'AzureClusterIdentity'
      message: must refer to an AzureClusterIdentity
    - path: spec.bastionSpec.azureBastion.enableTunneling
      kinds: *cluster
      each: "!self || parent.sku == 'Standard'"
      message: "needs `sku: Standard`"
