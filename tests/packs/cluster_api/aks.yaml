apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: control-plane}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureManagedControlPlane
    metadata: {name: demo, namespace: fleet}
    spec: {location: westeurope, resourceGroupName: demo, version: v1.33.2, identityRef: {kind: AzureClusterIdentity, name: fleet}}
  cases:
    - {name: a reserved word, create: {metadata: {name: windows-shop}}, expect: invalid, paths: [metadata.name]}
    - {name: a name that is no DNS prefix, create: {metadata: {name: shop.example}}, expect: invalid, paths: [spec.dnsPrefix]}
    - {name: cilium, create: {spec: {networkDataplane: cilium, networkPolicy: cilium, networkPluginMode: overlay}}, expect: create}
    - {name: cilium without overlay, create: {spec: {networkDataplane: cilium, networkPolicy: cilium}}, expect: invalid}
    - {name: an address for a range, patch: {spec: {apiServerAccessProfile: {authorizedIPRanges: [203.0.113.7]}}}, expect: invalid}
    - name: a private zone
      create: {spec: {apiServerAccessProfile: {enablePrivateCluster: true, privateDNSZone: /subscriptions/a/privateDnsZones/a.privatelink.westeurope.azmk8s.io}}}
      expect: create
    - {name: a threshold above one, patch: {spec: {autoscalerProfile: {scaleDownUtilizationThreshold: "1.5"}}}, expect: invalid}
    - {name: the next minor version, patch: {spec: {version: v1.34.0}}, expect: update, warnings: []}
    - {name: the one after, patch: {spec: {version: v1.35.0}}, expect: update, warnings: [spec.version]}
    - {name: the same once AKS has upgraded it, old: {status: {autoUpgradeVersion: v1.34.1}}, patch: {spec: {version: v1.35.0}}, expect: update, warnings: []}
    - name: DNS in the range for services
      create: {metadata: &labelled {labels: {cluster.x-k8s.io/cluster-name: demo}}, spec: {dnsServiceIP: 10.1.0.10}}
      related: &cluster
        - apiVersion: cluster.x-k8s.io/v1beta2
          kind: Cluster
          metadata: {name: demo, namespace: fleet}
          spec:
            clusterNetwork: {services: {cidrBlocks: [10.1.0.0/16]}}
            controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: demo}
      expect: create
    - {name: outside it, create: {metadata: *labelled, spec: {dnsServiceIP: 10.2.0.10}}, related: *cluster, expect: invalid}
    - {name: before the label is there, create: {spec: {dnsServiceIP: 10.1.0.11}}, related: *cluster, expect: create, warnings: [spec.dnsServiceIP]}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: pool}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureManagedMachinePool
    metadata: {name: demo, namespace: fleet}
    spec: {mode: User, sku: Standard_D2s_v5}
  cases:
    - {name: a long name for Windows, create: {spec: {name: windows, osType: Windows}}, expect: invalid, paths: [spec.name]}
    - {name: a new Windows System pool, create: {spec: {mode: System, osType: Windows}}, expect: invalid}
    - {name: one that becomes so, old: {spec: {osType: Windows}}, patch: {spec: {mode: System}}, expect: update}
    - {name: swap, create: {spec: {linuxOSConfig: {swapFileSizeMB: 512}}}, expect: invalid}
    - {name: a port range, create: {spec: {linuxOSConfig: {sysctls: {netIpv4IPLocalPortRange: 32000 60000}}}}, expect: create}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: pool-version}
spec:
  old:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata: {name: demo, namespace: fleet}
    spec:
      clusterName: demo
      template:
        spec:
          clusterName: demo
          version: v1.32.4
          bootstrap: {dataSecretName: ""}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: demo}
  cases:
    - name: up to the control plane
      patch: {spec: {template: {spec: {version: v1.33.2}}}}
      related: &cluster
        - apiVersion: cluster.x-k8s.io/v1beta2
          kind: Cluster
          metadata: {name: demo, namespace: fleet}
          spec: {controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: demo}}
        - apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
          kind: AzureManagedControlPlane
          metadata: {name: demo, namespace: fleet}
          spec: {version: v1.33.2}
      expect: update
      warnings: []
    - {name: past it, patch: {spec: {template: {spec: {version: v1.33.3}}}}, related: *cluster, expect: update, warnings: &version [spec.template.spec.version]}
    - {name: down, patch: &down {spec: {template: {spec: {version: v1.32.3}}}}, expect: update, warnings: *version}
    - {name: down outside AKS, old: {spec: {template: {spec: {infrastructureRef: {kind: AzureMachinePool}}}}}, patch: *down, expect: update, warnings: []}
