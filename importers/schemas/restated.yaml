# Transition rules of no usual form. The importer prints the digest of each one that it does not find here, so a rule
# that upstream rewrites is looked at again.

- digests: ["56459298"]  # Crossplane's ManagedResourceDefinition
  locks: [{onlyFrom: Active}]
- digests: ["93b7a1bf"]  # VolumeGroupSnapshotContent
  locks: [{path: name}, {path: namespace}]
- digests: ["f02a3630"]
  locks: [{path: uid}, {path: uid, rule: noRemove}]
- digests: ["36910097"]  # Most kinds of the Grafana operator
  locks: [{path: allowCrossNamespaceImport, onlyFrom: true}]
- digests: ["d7b48e0e"]  # Karpenter's EC2NodeClass in v1beta1, which has exactly one of the two
  locks: [{path: role, rule: noRemove}, {path: instanceProfile, rule: noRemove}]
- digests: ["0f79c4e8"]  # KongConsumer and KongConsumerGroup
  locks: [{path: spec.controlPlaneRef, rule: noRemove}]
- digests: ["c340f54f"]  # Kueue's ResourceFlavor
  locks:
    - {path: nodeLabels, whileSet: topologyName}
    - {path: nodeLabels, rule: samePresence, whileSet: topologyName}
- digests: ["32c029f5"]
  locks:
    - {path: tolerations, whileSet: topologyName}
    - {path: tolerations, rule: samePresence, whileSet: topologyName}
- digests: ["0007a1e6"]
  locks: [{path: topologyName}, {path: topologyName, rule: noRemove}]
- digests: ["265ca5aa"]  # Longhorn's ShardGroup
  locks: [{exceptFrom: 0}]
- digests: ["f2f584f2"]  # Rook's network provider
  locks: [{exceptFrom: "", exceptTo: ""}]
- digests: ["451510ee"]  # The identity references of Cluster API's provider for OpenStack
  locks: [{path: region}, {path: region, rule: samePresence}]
- digests: ["cb48ad63"]  # The storage driver of a k3s HelmChart
  locks: [{rule: fixedIfBoth}]

# These are dropped, since they depend on a status, which a manifest does not have.
- digests: ["8554c7c0", "4da0c29d", "a0ec8748"]  # Kong
- digests: ["5fd5c927", "eacd6f91", "a07e0634", "2e41a3f2", "b473526b", "275df14b", "9fb795c7", "5fabe16a"]  # Kueue
