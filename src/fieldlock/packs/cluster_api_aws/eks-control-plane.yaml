apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-eks-control-plane
spec:
  match: {group: controlplane.cluster.x-k8s.io, kind: AWSManagedControlPlane, template: AWSManagedControlPlaneTemplate}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the EKS cluster and everything that runs in it

  defaults:
    - {path: spec.accessConfig.authenticationMode, createParents: false, value: config_map}
    - path: spec.bastion.allowedCIDRBlocks
      when: "!object.spec.?bastion.?disableIngressRules.orValue(false)"
      value: [0.0.0.0/0, "::/0"]
    - {path: spec.identityRef, value: {kind: AWSClusterControllerIdentity, name: default}}
    - path: spec.network.cni
      value:
        cniIngressRules:
          - {description: bgp (calico), protocol: tcp, fromPort: 179, toPort: 179}
          - {description: IP-in-IP (calico), protocol: "4", fromPort: -1, toPort: 65535}
    # A longer name is hashed, and one with no namespace is not known.
    - path: spec.eksClusterName
      kinds: &plane [AWSManagedControlPlane]
      over: empty
      when: has(object.metadata.namespace) && size(object.metadata.namespace + object.metadata.name) < 99
      expression: object.metadata.namespace + '_' + object.metadata.name.replace('.', '_')

  fields:
    - {path: spec.region, compare: emptyIsAbsent}
    - {path: spec.eksClusterName, kinds: *plane, rule: setOnce, compare: emptyIsAbsent, filled: {by: the webhook}}
    - {path: spec.encryptionConfig, rule: noRemove, hint: Put it back; EKS cannot turn encryption off.}
    - {path: spec.encryptionConfig.provider, rule: fixedIfBoth}
    - path: spec.network.vpc.ipv6
      when: object.spec.?network.?vpc.?ipv6.hasValue() != oldObject.spec.?network.?vpc.?ipv6.hasValue()
      message: IPv6 cannot be turned on or off after creation
    - {path: spec.accessConfig, kinds: *plane, rule: noRemove, hint: Put it back.}
    - &from-config-map-to-api
      path: spec.accessConfig.authenticationMode
      kinds: *plane
      rule: oneWay
      refuse: {from: api}
      when: has(object.spec.accessConfig)
      message: can only go from config_map to api_and_config_map to api
    - {<<: *from-config-map-to-api, refuse: {from: api_and_config_map, to: config_map}}

  checks:
    # Only the minor version counts, since EKS chooses the patch.
    - name: no-downgrade
      path: spec.version
      operations: [update]
      each: |-
        cel.bind(minors, [oldObject.spec.?version.orValue(''), self].map(version, version.find(r'\d+\.\d+')),
          '' in minors || !semver(minors[1], true).isLessThan(semver(minors[0], true)))
      message: cannot be lowered to an earlier minor version
      hint: Keep the current version, or choose a later one.
