# The operator has no webhook. From pkg/cluster.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-zalando-postgres-postgresql}
spec:
  match: {group: acid.zalan.do, kind: postgresql}
  upstream: {name: zalando-postgres, version: v2.0.1}
  enforcedBy: controller
  params:
    # The operator's setting enable_persistent_volume_claim_deletion, which no manifest shows.
    deletesClaims: true
  deletionLoses: the PostgreSQL cluster and the data on its volumes
  deletionLosesWhen: params.deletesClaims
  hint: Create a second cluster as a clone of this one.
  fields:
    - {path: spec.volume.size, rule: noDecrease, compare: quantity, whenIgnored: the volumes keep their size}
    - path: spec.postgresql.version
      rule: noDecrease
      compare: semver
      whenIgnored: the cluster stays on the higher version
      hint: Move the data to a new cluster with a logical dump.
    - {path: spec.volume.storageClass, severity: warning, message: only the claims of new pods follow this}
    - {path: spec.volume.selector, severity: warning, message: only the claims of new pods follow this}
    - {path: spec.volume.subPath, severity: warning, message: "the pods mount another folder, without the old data"}
    - {path: spec.patroni.initdb, severity: warning, message: is read only when the cluster is first initialised}
