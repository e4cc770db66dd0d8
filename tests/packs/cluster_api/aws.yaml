apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: cluster}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSCluster
    metadata: {name: demo, namespace: fleet}
    spec: {region: eu-west-1}
  cases:
    - {name: the region, patch: {spec: {region: eu-west-2}}, expect: reject, paths: [spec.region]}
    - {name: the default scheme, patch: {spec: {controlPlaneLoadBalancer: {scheme: internet-facing}}}, expect: unchanged}
    - {name: another scheme, patch: {spec: {controlPlaneLoadBalancer: {scheme: internal}}}, expect: reject}
    - {name: a VPC that the controller may have made, patch: {spec: {network: {vpc: {id: vpc-1}}}}, expect: update, warnings: [spec.network.vpc.id]}
    - {name: another VPC, old: {spec: {network: {vpc: {id: vpc-1}}}}, patch: {spec: {network: {vpc: {id: vpc-2}}}}, expect: reject}
    - {name: no ingress in a new bastion, create: &closed {spec: {bastion: {disableIngressRules: true}}}, expect: create}
    - {name: no ingress beside the stored ranges, patch: *closed, expect: reject}
    - {name: a tag, patch: {spec: {additionalTags: {team: a b}}}, expect: update}
    - {name: a reserved tag, patch: {spec: {additionalTags: {"aws:team": a}}}, expect: invalid}
    - {name: a key name with a space in front, create: {spec: {sshKeyName: " a"}}, expect: invalid}
    - {name: taking over, old: {metadata: {annotations: {cluster.x-k8s.io/managed-by: "", a: b}}}, patch: {metadata: {annotations: {cluster.x-k8s.io/managed-by: null}}}, expect: reject}
    - {name: an unknown task, patch: {metadata: {annotations: {aws.cluster.x-k8s.io/external-resource-tasks-gc: volume}}}, expect: reject}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: machine}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachine
    metadata: {name: demo, namespace: fleet}
    spec: {instanceType: m6i.large}
  cases:
    - {name: the type, patch: {spec: {instanceType: m6i.xlarge}}, expect: reject}
    - {name: tags and security groups, patch: {spec: {additionalTags: {a: b}, additionalSecurityGroups: [{id: sg-1}]}}, expect: update}
    - {name: a provisioned volume without iops, create: {spec: {rootVolume: {size: 20, type: io2}}}, expect: invalid}
    - {name: a reserved Spot instance, create: {spec: {marketType: Spot, capacityReservationPreference: CapacityReservationsOnly}}, expect: invalid}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: machine-template}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSMachineTemplate
    metadata: {name: demo, namespace: fleet}
    spec: {template: {spec: {instanceType: m6i.large}}}
  cases:
    - {name: tags, patch: {spec: {template: {spec: {additionalTags: {a: b}}}}}, expect: reject}
    - {name: the first metadata options, patch: {spec: {template: {spec: {instanceMetadataOptions: {httpTokens: required}}}}}, expect: update}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: eks}
spec:
  old:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: AWSManagedControlPlane
    metadata: {name: demo, namespace: fleet}
    spec: {region: eu-west-1, version: v1.33.2, accessConfig: {authenticationMode: api_and_config_map}}
  cases:
    - {name: the default name, patch: {spec: {eksClusterName: fleet_demo}}, expect: unchanged}
    - {name: another name, patch: {spec: {eksClusterName: demo}}, expect: reject}
    - {name: an earlier patch, patch: {spec: {version: "1.33"}}, expect: update}
    - {name: an earlier minor version, patch: {spec: {version: v1.32.9}}, expect: reject}
    - {name: on to the API, patch: {spec: {accessConfig: {authenticationMode: api}}}, expect: update}
    - {name: back to the ConfigMap, patch: {spec: {accessConfig: {authenticationMode: config_map}}}, expect: reject}
    - {name: turning encryption on, patch: &encrypted {spec: {encryptionConfig: {provider: a}}}, expect: update}
    - {name: another key, old: *encrypted, patch: {spec: {encryptionConfig: {provider: b}}}, expect: reject}
    - {name: IPv6, patch: {spec: {network: {vpc: {ipv6: {}}}, addons: [{name: vpc-cni, version: v1.19.2-eksbuild.1}]}}, expect: reject, paths: [spec.network.vpc.ipv6]}
    - {name: a disabled add-on, patch: {spec: {vpcCni: {disable: true}, addons: [{name: vpc-cni, version: v1.19.2}]}}, expect: invalid}
    - {name: a range for pods, patch: {spec: {secondaryCidrBlock: 100.64.0.0/16}}, expect: update}
    - {name: one outside the allowed two, patch: {spec: {secondaryCidrBlock: 10.1.0.0/16}}, expect: invalid}
    - {name: a mapped role, patch: {spec: {iamAuthenticatorConfig: {mapRoles: [{rolearn: "arn:aws:iam::1:role/a", username: a, groups: [b]}]}}}, expect: update}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: node-group}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSManagedMachinePool
    metadata: {name: demo, namespace: fleet}
    spec: {scaling: {minSize: 1, maxSize: 3}}
  cases:
    - {name: the defaults, patch: {spec: {amiType: AL2_x86_64, capacityType: onDemand, eksNodegroupName: fleet_demo}}, expect: unchanged}
    - {name: Spot, patch: {spec: {capacityType: spot}}, expect: reject}
    - {name: a launch template, patch: {spec: {awsLaunchTemplate: {instanceType: m6i.large}}}, expect: reject}
    - {name: a change in one, old: {spec: {awsLaunchTemplate: {instanceType: m6i.large}}}, patch: {spec: {awsLaunchTemplate: {instanceType: m7i.large}}}, expect: update}
    - {name: crossed bounds, patch: {spec: {scaling: {minSize: 4}}}, expect: invalid}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: fargate}
spec:
  old:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSFargateProfile
    metadata: {name: demo, namespace: fleet}
    spec: {clusterName: demo, selectors: [{namespace: a}]}
  cases:
    - {name: a selector, patch: {spec: {selectors: [{namespace: b}]}}, expect: reject}
    - {name: tags, patch: {spec: {additionalTags: {a: b}}}, expect: update}
