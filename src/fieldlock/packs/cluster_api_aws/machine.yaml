apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-aws-machine
spec:
  match: {group: infrastructure.cluster.x-k8s.io, kind: AWSMachine, template: AWSMachineTemplate}
  upstream: {name: cluster-api-provider-aws, version: 2cf09d7}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Create one under a new name, and refer to that one. Cluster API then replaces the machines.
  deletionLoses: the EC2 instance and its volumes

  defaults:
    - {path: spec.hostAffinity, value: default}
    - {path: spec.ignition.storageType, createParents: false, value: ClusterObjectStore}
    - path: spec.ignition.version
      kinds: &machine [AWSMachine]
      createParents: false
      when: object.spec.ignition.storageType != 'UnencryptedUserData'
      value: "2.3"

  # All of the spec is locked, but for the members that only the template's list below has.
  fields:
    - {path: spec.ami, compare: emptyIsAbsent}
    - {path: spec.assignPrimaryIPv6}
    - {path: spec.capacityReservationId}
    - {path: spec.capacityReservationPreference, compare: emptyIsAbsent}
    - {path: spec.cloudInit.insecureSkipSecretsManager, compare: zeroIsAbsent}
    - {path: spec.cpuOptions}
    - {path: spec.dynamicHostAllocation}
    - {path: spec.elasticIpPool}
    - {path: spec.hostAffinity}
    - {path: spec.hostID}
    - {path: spec.iamInstanceProfile, compare: emptyIsAbsent}
    - {path: spec.ignition}
    - {path: spec.imageLookupBaseOS, compare: emptyIsAbsent}
    - {path: spec.imageLookupFormat, compare: emptyIsAbsent}
    - {path: spec.imageLookupOrg, compare: emptyIsAbsent}
    - {path: spec.instanceType}
    - {path: spec.marketType}
    - {path: spec.networkInterfaceType}
    - {path: spec.networkInterfaces, compare: emptyIsAbsent}
    - {path: spec.nonRootVolumes, compare: emptyIsAbsent}
    - {path: spec.placementGroupName, compare: emptyIsAbsent}
    - {path: spec.placementGroupPartition}
    - {path: spec.privateDnsName.hostnameType}
    - {path: spec.publicIP}
    - {path: spec.rootVolume, compare: emptyIsAbsent}
    - {path: spec.securityGroupOverrides, compare: emptyIsAbsent}
    - {path: spec.spotMarketOptions}
    - {path: spec.sshKeyName}
    - {path: spec.subnet}
    - {path: spec.tenancy}
    - {path: spec.uncompressedUserData}
    - {path: spec.instanceMetadataOptions, kinds: *machine}

    - &in-template {path: spec.additionalTags, kinds: &template [AWSMachineTemplate], compare: emptyIsAbsent}
    - {<<: *in-template, path: spec.additionalSecurityGroups}
    - {<<: *in-template, path: spec.cloudInit.secretCount}
    - {<<: *in-template, path: spec.cloudInit.secretPrefix}
    - {<<: *in-template, path: spec.cloudInit.secureSecretsBackend}
    - {<<: *in-template, path: spec.instanceID}
    - {<<: *in-template, path: spec.instanceMetadataOptions, rule: setOnce}
    - {<<: *in-template, path: spec.privateDnsName.enableResourceNameDnsAAAARecord}
    - {<<: *in-template, path: spec.privateDnsName.enableResourceNameDnsARecord}
    - {<<: *in-template, path: spec.providerID}

  checks:
    - &per-machine
      path: spec.providerID
      kinds: *template
      operations: &create [create]
      each: self in ['', 0]
      message: cannot be given in a template, since each machine has its own
    - {<<: *per-machine, path: spec.cloudInit.secretPrefix}
    - {<<: *per-machine, path: spec.cloudInit.secretCount}
    - name: user-data-secrets
      path: spec.cloudInit.insecureSkipSecretsManager
      each: "!self || ['secretPrefix', 'secretCount', 'secureSecretsBackend'].all(key, parent[?key].orValue('') in ['', 0])"
      message: cannot be true beside secretPrefix, secretCount or secureSecretsBackend
    - name: user-data-secret-count
      path: spec.cloudInit
      kinds: *machine
      each: (self.?secretPrefix.orValue('') == '') == (self.?secretCount.orValue(0) == 0)
      message: needs both secretPrefix and secretCount, or neither
    - name: ignition-or-cloud-init
      path: spec.ignition
      operations: *create
      each: parent.?cloudInit.orValue({}).all(key, value, value in ['', 0, false])
      message: cannot be given beside cloudInit
    - name: ignition-version
      path: spec.ignition.version
      kinds: *machine
      operations: *create
      each: "!(self in ['2.3', '3.0']) || (!has(parent.proxy) && !has(parent.tls))"
      message: must be 3.1 or later for a proxy or tls (by default it is 2.3)
    - name: ignition-no-proxy
      path: spec.ignition.proxy.noProxy[*]
      kinds: *machine
      operations: *create
      each: self == '*' || isCIDR(self) || self.contains(':') || self.matches(r'^\.?[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
      message: must be *, an address, a CIDR range or a lower-case domain
    - name: ignition-certificates
      path: spec.ignition.tls.certificateAuthorities[*]
      kinds: *machine
      operations: *create
      each: self.matches('^((?i:https?|tftp|s3|arn|gs):|data:[^,]*,[A-Za-z0-9+/]*=*$)')
      message: must be an http, https, tftp, s3, arn or gs URL, or a data URL in base64
    - name: elastic-ip-needs-public-ip
      path: spec.elasticIpPool
      kinds: *machine
      operations: *create
      each: parent.?publicIP.orValue(false)
      message: "needs `publicIP: true`"
    - name: reservation-is-not-spot
      path: spec.capacityReservationPreference
      kinds: *machine
      operations: *create
      each: self != 'CapacityReservationsOnly' || (parent.?marketType.orValue('') != 'Spot' && !has(parent.spotMarketOptions))
      message: cannot be CapacityReservationsOnly for a Spot instance
    - name: dedicated-host
      path: spec.hostID
      operations: *create
      each: self == '' || (parent.?tenancy.orValue('') == 'host' && !has(parent.dynamicHostAllocation))
      message: "needs `tenancy: host`, and cannot be given beside dynamicHostAllocation"
    - name: allocated-host
      path: spec.dynamicHostAllocation
      operations: *create
      each: parent.hostAffinity == 'host'
      message: "needs `hostAffinity: host`"
    - name: host-affinity
      path: spec.hostAffinity
      operations: *create
      each: |-
        self != 'host' || (parent.?tenancy.orValue('') == 'host'
          && (object.kind == 'AWSMachine' || has(parent.hostID) || has(parent.dynamicHostAllocation)))
      message: "can be host only with `tenancy: host`, and in a template with a hostID or dynamicHostAllocation"
