apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: cluster}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureCluster
    metadata: {name: demo, namespace: fleet}
    spec: {location: westeurope, identityRef: {kind: AzureClusterIdentity, name: fleet}}
  cases:
    - name: writing out the defaults
      patch:
        spec:
          resourceGroup: demo
          networkSpec:
            apiServerLB: {name: demo-public-lb, type: Public}
            subnets:
              - {name: demo-controlplane-subnet, role: control-plane, routeTable: {name: demo-node-routetable}}
              - {name: demo-node-subnet, role: node, cidrBlocks: [10.1.0.0/16], natGateway: {name: demo-node-natgw}}
      expect: unchanged
    - {name: a network that leaves out the default subnets, create: {spec: {networkSpec: {vnet: {cidrBlocks: [192.168.0.0/16]}}}}, expect: invalid}
    - {name: a long name, create: {metadata: {name: a-name-of-more-than-forty-four-characters-in-all}}, expect: invalid, paths: [metadata.name]}
    - {name: an endpoint that the controller set, patch: {spec: {controlPlaneEndpoint: {host: a.example}}}, expect: update, warnings: [spec.controlPlaneEndpoint.host]}
    - name: the range of a subnet, in a network that may be CAPZ's
      old: {spec: {networkSpec: {subnets: [{name: a, role: cluster, cidrBlocks: [10.0.0.0/16]}]}}}
      patch: &resized {spec: {networkSpec: {subnets: [{name: a, role: cluster, cidrBlocks: [10.0.0.0/15]}]}}}
      expect: update
      warnings: ["spec.networkSpec.subnets[0].cidrBlocks[0]"]
    - name: the same in one that is
      old:
        spec:
          networkSpec:
            vnet: {tags: {sigs.k8s.io_cluster-api-provider-azure_cluster_demo: owned}}
            subnets: [{name: a, role: cluster, cidrBlocks: [10.0.0.0/16]}]
      patch: *resized
      expect: reject
    - name: the outbound load balancer of an IPv6 cluster
      old: {spec: {networkSpec: {vnet: {cidrBlocks: [10.0.0.0/8, "fd00::/56"]}, subnets: [{name: a, role: node, cidrBlocks: ["fd00::/64"]}]}}}
      patch: {spec: {networkSpec: {nodeOutboundLB: {name: other}}}}
      expect: reject
      paths: [spec.networkSpec.nodeOutboundLB.name]
    - name: the private address
      old: {spec: {networkSpec: {apiServerLB: {type: Internal}}}}
      patch: {spec: {networkSpec: {apiServerLB: {frontendIPs: [{name: a, privateIP: 10.0.0.101}]}}}}
      expect: reject
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: machine-template}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureMachineTemplate
    metadata: {name: demo, namespace: fleet}
    spec: {template: {spec: {vmSize: Standard_D2s_v5, osDisk: {osType: Linux}}}}
  cases:
    - {name: a deprecated field in a new template, create: &deprecated {spec: {template: {spec: {subnetName: a}}}}, expect: create}
    - {name: sending it again, old: *deprecated, patch: {metadata: {labels: {team: a}}}, expect: reject}
    - {name: moving it, old: *deprecated, patch: {spec: {template: {spec: {subnetName: null, networkInterfaces: [{subnetName: a}]}}}}, expect: unchanged}
    - {name: an empty struct, patch: {spec: {template: {spec: {additionalCapabilities: {}}}}}, expect: reject}
    - {name: an empty map, patch: {spec: {template: {spec: {additionalTags: {}}}}}, expect: update}
    - {name: an empty key, create: {spec: {template: {spec: {sshPublicKey: ""}}}}, expect: create, warnings: [spec.template.spec.sshPublicKey]}
    - name: a key that the webhook cannot have drawn
      patch: {spec: {template: {spec: {sshPublicKey: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUV2MUVpODBSVlRGTzk0dXU0elN0K1BSWUFyV01jT0ZwZGZNNGp4M2hVV2EK}}}}
      expect: reject
    - {name: a key that is not encoded, create: {spec: {template: {spec: {sshPublicKey: ssh-ed25519 AAAA}}}}, expect: invalid}
    - {name: disks take the free numbers, create: {spec: {template: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8}, {nameSuffix: b, diskSizeGB: 8, lun: 0}]}}}}, expect: create}
    - name: a cached ultra disk
      create: {spec: {template: {spec: {dataDisks: [{nameSuffix: a, diskSizeGB: 8, cachingType: ReadOnly, managedDisk: {storageAccountType: UltraSSD_LRS}}]}}}}
      expect: invalid
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: machine-pool}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureMachinePool
    metadata: {name: demo, namespace: fleet}
    spec: {location: westeurope, template: {vmSize: Standard_D2s_v5, osDisk: {osType: Linux}}}
  cases:
    - {name: a system identity later, patch: {spec: {identity: SystemAssigned}}, expect: reject}
    - {name: giving one up leaves its role, old: {spec: {identity: SystemAssigned}}, patch: {spec: {identity: None}}, expect: reject}
    - {name: no progress, patch: {spec: {strategy: {rollingUpdate: {maxSurge: 0}}}}, expect: invalid}
    - name: Flexible on an old Kubernetes
      patch: {spec: {orchestrationMode: Flexible}}
      related:
        - apiVersion: cluster.x-k8s.io/v1beta2
          kind: MachinePool
          metadata: {name: a, namespace: fleet}
          spec: {template: {spec: {version: v1.25.0, infrastructureRef: {name: demo}}}}
      expect: invalid
