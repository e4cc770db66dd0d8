apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-kubeadm-control-plane
spec:
  match: {group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, template: KubeadmControlPlaneTemplate}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
  hint: Revert it, or create a new cluster and move the workloads there.
  deletionLoses: the control plane's machines and, unless etcd is external, the cluster's state
  sensitive:
    - spec.kubeadmConfigSpec.files[*].content
    - spec.kubeadmConfigSpec.users[*].passwd
    - spec.kubeadmConfigSpec.initConfiguration.bootstrapTokens[*].token
    - spec.kubeadmConfigSpec.joinConfiguration.discovery.bootstrapToken.token
    - spec.kubeadmConfigSpec.joinConfiguration.discovery.tlsBootstrapToken

  defaults:
    - {path: spec.replicas, kinds: &plane [KubeadmControlPlane], value: 1}
    - {path: spec.rollout.strategy.type, kinds: *plane, versions: [v1beta2], value: RollingUpdate}
    - {path: spec.rollout.strategy.rollingUpdate.maxSurge, kinds: *plane, versions: [v1beta2], value: 1}
    - {path: spec.rolloutStrategy.type, kinds: *plane, versions: [v1beta1], value: RollingUpdate}
    - {path: spec.rolloutStrategy.rollingUpdate.maxSurge, kinds: *plane, versions: [v1beta1], value: 1}

  fields:
    - &locked {path: spec.kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint, kinds: *plane, compare: zeroIsAbsent}
    - {<<: *locked, path: spec.kubeadmConfigSpec.clusterConfiguration.certificatesDir}
    - {<<: *locked, path: spec.kubeadmConfigSpec.clusterConfiguration.caCertificateValidityPeriodDays}

  checks:
    # The webhook lists the paths that may change. It has the members of these three, but not the three themselves.
    # It judges v1beta2, which lacks some members of v1beta1 and has the API server's timeout in the other two.
    - &kept
      name: cluster-configuration-kept
      path: spec.kubeadmConfigSpec.clusterConfiguration
      kinds: *plane
      operations: [update]
      expression: |-
        [oldObject, object].map(side, side.spec.?kubeadmConfigSpec.?clusterConfiguration.orValue({}).exists(key, value,
          !(key in ['apiVersion', 'kind', 'networking', 'kubernetesVersion', 'clusterName'] || value in [{}, '', null])
          && (key != 'apiServer' || value.exists(member, member != 'timeoutForControlPlane')))) != [true, false]
      message: cannot be removed or emptied, although what is in it can change
      hint: Keep at least one setting in it.
    - <<: *kept
      name: init-configuration-kept
      path: spec.kubeadmConfigSpec.initConfiguration
      expression: |-
        [oldObject, object].map(side, side.spec.?kubeadmConfigSpec.orValue({})).map(config,
          config.?initConfiguration.orValue({}).exists(key, value, !(key in ['apiVersion', 'kind'] || value in [{}, [], null]))
          || config.?clusterConfiguration.?apiServer.?timeoutForControlPlane.hasValue()) != [true, false]
    - <<: *kept
      name: join-configuration-kept
      path: spec.kubeadmConfigSpec.joinConfiguration
      expression: |-
        [oldObject, object].map(side, side.spec.?kubeadmConfigSpec.orValue({})).map(config,
          config.?clusterConfiguration.?apiServer.?timeoutForControlPlane.hasValue()
          || config.?joinConfiguration.orValue({}).exists(key, value,
            key == 'controlPlane' || !(key in ['apiVersion', 'kind'] || value in [{}, [], '', null]))) != [true, false]
    - name: etcd-stays
      path: spec.kubeadmConfigSpec.clusterConfiguration.etcd.external
      kinds: *plane
      operations: [update]
      expression: |-
        object.spec.?kubeadmConfigSpec.?clusterConfiguration.?etcd.?external.hasValue()
        == oldObject.spec.?kubeadmConfigSpec.?clusterConfiguration.?etcd.?external.hasValue()
      message: cannot be added or removed, since etcd cannot move between the control plane and other machines
      hint: Revert it, or create a new cluster and move the workloads there.
    - name: one-minor-version
      path: spec.version
      kinds: *plane
      operations: [update]
      when: isSemver(oldObject.spec.?version.orValue(''), true)
      each: |-
        !isSemver(self, true) || cel.bind(was, semver(oldObject.spec.version, true), cel.bind(now, semver(self, true),
          now.major() < was.major() || (now.major() == was.major() && now.minor() <= was.minor() + 1)))
      message: cannot go up by more than one minor version
      hint: Upgrade one minor version at a time, and let each rollout finish.
    - name: coredns-upgrade
      path: spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag
      kinds: *plane
      operations: [update]
      when: "!('controlplane.cluster.x-k8s.io/skip-coredns' in object.metadata.?annotations.orValue({}))"
      each: |-
        cel.bind(tags, [oldObject.spec.?kubeadmConfigSpec.?clusterConfiguration.?dns.?imageTag.orValue(''), self]
          .map(tag, tag.find(r'\d+(\.\d+){0,2}')).filter(tag, tag != ''),
          size(tags) < 2 || !semver(tags[1], true).isLessThan(semver(tags[0], true)))
      message: cannot be lowered, since the Corefile can only be migrated to a later CoreDNS
      hint: Keep it, or manage CoreDNS yourself with the annotation controlplane.cluster.x-k8s.io/skip-coredns.
    - name: coredns-known
      path: spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag
      kinds: *plane
      operations: [update]
      severity: warning
      when: "!('controlplane.cluster.x-k8s.io/skip-coredns' in object.metadata.?annotations.orValue({}))"
      each: |-
        oldObject.spec.?kubeadmConfigSpec.?clusterConfiguration.?dns.?imageTag.orValue(self) == self
        || self.matches(r'^v?1\.(8\.[03-7]|9\.[0-4]|10\.[01]|11\.[0134]|12\.[0-4]|13\.[0-2]|14\.[0-2])($|[-_])')
      message: "cannot be judged: the change is refused unless the installed Cluster API knows this CoreDNS release"

    - name: coredns-tag
      path: spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag
      each: self == '' || (self.matches(r'^[-\w.]+$') && isSemver(self.replace('_', '+'), true))
      message: must be an image tag that is a version, such as v1.12.0
    - name: etcd-tag
      path: spec.kubeadmConfigSpec.clusterConfiguration.etcd.local.imageTag
      each: self.matches(r'^[-\w.]*$')
      message: can have only letters, digits, dots, hyphens and underscores
    - name: one-etcd
      path: spec.kubeadmConfigSpec.clusterConfiguration.etcd.local
      each: size(self) == 0 || !has(parent.external)
      message: cannot be given beside external
    - name: some-replicas
      path: spec.replicas
      kinds: *plane
      each: self > 0
      message: must be 1 or more
    - name: etcd-quorum
      path: spec.replicas
      kinds: *plane
      each: self <= 0 || self % 2 == 1 || parent.?kubeadmConfigSpec.?clusterConfiguration.?etcd.?external.hasValue()
      message: must be odd, unless etcd is external
    - name: infrastructure-reference
      path: spec.machineTemplate.infrastructureRef
      kinds: *plane
      versions: [v1beta1]
      each: self.?apiVersion.orValue('').contains('/') && self.?kind.orValue('') != '' && self.?name.orValue('') != ''
      message: needs an apiVersion with a group, a kind and a name
    - name: infrastructure-reference-kept
      path: spec.machineTemplate.infrastructureRef
      kinds: *plane
      versions: [v1beta1]
      operations: [update]
      when: oldObject.spec.?machineTemplate.?infrastructureRef.hasValue()
      expression: object.spec.?machineTemplate.?infrastructureRef.hasValue()
      message: cannot be removed
    # The webhook reads a percentage as 0.
    - &surge
      name: surge
      path: spec.rollout.strategy.rollingUpdate.maxSurge
      versions: [v1beta2]
      each: self in [0, 1, '0', '1'] || !string(self).matches(r'^-?\d+$')
      message: must be 0 or 1
    - {<<: *surge, path: spec.rolloutStrategy.rollingUpdate.maxSurge, versions: [v1beta1]}
    - &scale-in
      <<: *surge
      name: scale-in
      kinds: *plane
      each: self in [1, '1'] || object.spec.replicas >= 3
      message: must be 1 in a control plane of fewer than three replicas
    - {<<: *scale-in, path: spec.rolloutStrategy.rollingUpdate.maxSurge, versions: [v1beta1]}
    - name: certificates-within-ca
      path: spec.kubeadmConfigSpec.clusterConfiguration.certificateValidityPeriodDays
      kinds: *plane
      each: self <= parent.?caCertificateValidityPeriodDays.orValue(3650)
      message: cannot be longer than caCertificateValidityPeriodDays, which is 3650 by default
    - &renewal
      name: certificate-renewal
      path: spec.rollout.before.certificatesExpiryDays
      kinds: *plane
      versions: [v1beta2]
      each: self < object.spec.?kubeadmConfigSpec.?clusterConfiguration.?certificateValidityPeriodDays.orValue(self + 1)
      message: must be less than the cluster configuration's certificateValidityPeriodDays
    - {<<: *renewal, path: spec.rolloutBefore.certificatesExpiryDays, versions: [v1beta1]}
    - &timeouts
      name: health-check-timeouts
      path: spec.kubeadmConfigSpec.initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds
      versions: [v1beta2]
      each: |-
        object.spec.kubeadmConfigSpec.?joinConfiguration.?timeouts.?controlPlaneComponentHealthCheckSeconds == optional.of(self)
      message: must be given with the same value in initConfiguration and joinConfiguration
    - <<: *timeouts
      path: spec.kubeadmConfigSpec.joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds
      each: object.spec.kubeadmConfigSpec.?initConfiguration.?timeouts.?controlPlaneComponentHealthCheckSeconds.hasValue()
---
# Its lock is in template.py.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: cluster-api-kubeadm-control-plane-template
spec:
  match: {group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlaneTemplate}
  upstream: {name: cluster-api, version: v1.14.0}
  enforcedBy: webhook422
  defaultsComplete: true
