apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: cluster}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPCluster
    metadata: {name: demo, namespace: fleet}
    spec: {project: a, region: europe-west1}
  cases:
    - {name: the project, patch: {spec: {project: b}}, expect: reject}
    - {name: the load balancer, patch: {spec: {loadBalancer: {loadBalancerType: Internal}}}, expect: reject}
    - {name: labels, patch: {spec: {additionalLabels: {a: b}}}, expect: update}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: machine-template}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPMachineTemplate
    metadata: {name: demo, namespace: fleet}
    spec: {template: {spec: {instanceType: n2d-standard-2}}}
  cases:
    - {name: labels, patch: {spec: {template: {spec: {additionalLabels: {a: b}}}}}, expect: reject}
    - {name: SEV, create: {spec: {template: {spec: {confidentialCompute: Enabled, onHostMaintenance: Terminate}}}}, expect: create}
    - {name: TDX on AMD, create: {spec: {template: {spec: {confidentialCompute: IntelTrustedDomainExtensions, onHostMaintenance: Terminate}}}}, expect: invalid}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: gke}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPManagedControlPlane
    metadata: {name: demo, namespace: fleet}
    spec: {project: a, location: europe-west1}
  cases:
    - {name: the defaults, patch: {spec: {clusterName: fleet-demo, enableAutopilot: false}}, expect: update, paths: []}
    - {name: another name, patch: {spec: {clusterName: demo}}, expect: reject}
    - {name: Autopilot, patch: {spec: {enableAutopilot: true, releaseChannel: regular}}, expect: reject}
    - {name: both versions, create: {spec: {version: "1.33", controlPlaneVersion: "1.33"}}, expect: invalid}
    - {name: moving to the new field, old: {spec: {controlPlaneVersion: "1.33"}}, patch: {spec: {version: "1.33", controlPlaneVersion: null}}, expect: update}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: node-pool}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: GCPManagedMachinePool
    metadata: {name: demo, namespace: fleet}
    spec: {machineType: e2-medium, scaling: {minCount: 1, maxCount: 3}}
  cases:
    - {name: the machine type, patch: {spec: {machineType: e2-small}}, expect: reject}
    - {name: the bounds, patch: {spec: {scaling: {maxCount: 5}}}, expect: update}
    - {name: bounds without autoscaling, patch: {spec: {scaling: {enableAutoscaling: false}}}, expect: invalid}
    - {name: a long name, create: {spec: {nodePoolName: a-name-of-more-than-forty-characters-in-all}}, expect: invalid}
