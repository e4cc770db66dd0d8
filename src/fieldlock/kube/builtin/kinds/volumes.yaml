# Where a pod's volume, or a persistent one, comes from, and what a claim asks for.
types:
  Volume:
    defaults: [volumes.fill_volume]
    formats: {name: DNS_LABEL}
    checks: [volumes.check_one_source(name)]
  EmptyDirVolumeSource:
    formats: {sizeLimit: resources.NOT_NEGATIVE_AMOUNT}
  HostPathVolumeSource:
    formats: {path: NO_BACKSTEPS}
  LocalVolumeSource:
    formats: {path: NO_BACKSTEPS}
  GitRepoVolumeSource:
    formats: {directory: RELATIVE_PATH}
  NFSVolumeSource:
    formats: {path: {startsWith: [/], mustBe: an absolute path}}
  ISCSIVolumeSource: &iscsi
    formats:
      iqn: &target
        pattern: 'iqn\.\d{4}-\d\d\.[-.\w]+:[^,;*&$|\s]+|eui.\w{16}|naa.\w{32}'
        mustBe: an iqn, eui or naa name
      initiatorName: *target
      lun: {min: 0, max: 255}
    checks:
      - required: [secretRef]
        when: [chapAuthDiscovery: [true], chapAuthSession: [true]]
        message: is required for CHAP
  ISCSIPersistentVolumeSource: *iscsi
  FCVolumeSource:
    checks:
      - exactlyOne: [targetWWNs, wwids]
      - {required: [lun], when: {targetWWNs: set}, message: is required with targetWWNs}
  FlockerVolumeSource:
    checks: [exactlyOne: [datasetName, datasetUUID]]
  CSIVolumeSource:
    formats: {driver: DRIVER_NAME}
    checks:
      - {in: nodePublishSecretRef, required: [name]}
  ScaleIOVolumeSource: &scaleIO
    checks: [required: [volumeName]]
  ScaleIOPersistentVolumeSource: *scaleIO
  StorageOSVolumeSource:
    formats: &storageOS {volumeName: DNS_LABEL, volumeNamespace: DNS_LABEL}
    checks: [required: [volumeName], {in: secretRef, required: [name]}]
  StorageOSPersistentVolumeSource:
    formats: *storageOS
    checks: [required: [volumeName], {in: secretRef, required: [name, namespace]}]
  ImageVolumeSource:
    defaults: [since 1.35: [containers.fill_volume_pull_policy]]
    formats: {pullPolicy: [Always, IfNotPresent, Never]}
    checks: [since 1.37: [required: [reference]]]
  SecretVolumeSource:
    formats:
      defaultMode: &mode {min: 0, max: 511, mustBe: "between 0 and 511, which is 0777 in octal"}
    checks: [required: [secretName]]
  ConfigMapVolumeSource:
    formats: {defaultMode: *mode}
    checks: [required: [name]]
  DownwardAPIVolumeSource:
    formats: {defaultMode: *mode}
  KeyToPath:
    formats: {path: volumes.FILE, mode: *mode}
  DownwardAPIVolumeFile:
    formats: {path: volumes.FILE, mode: *mode}
    checks:
      - exactlyOne: [fieldRef, resourceFieldRef]
      - {in: resourceFieldRef, required: [containerName]}
      - {in: fieldRef, formats: {fieldPath: containers.FILE_FIELD}}
  ProjectedVolumeSource:
    formats: {defaultMode: *mode}
    checks: [volumes.check_projections]
  SecretProjection:
    checks: [required: [name]]
  ConfigMapProjection:
    checks: [required: [name]]
  ServiceAccountTokenProjection:
    formats: {path: volumes.FILE, expirationSeconds: {min: 600, max: 4294967296}}
  ClusterTrustBundleProjection:
    formats: {name: certificates.BUNDLE_NAME, signerName: certificates.SIGNER_NAME, path: volumes.FILE}
    checks: [required: [path], exactlyOne: [name, signerName], atMostOne: [name, labelSelector]]
  PodCertificateProjection:
    formats:
      signerName: certificates.SIGNER_NAME
      keyType: [RSA3072, RSA4096, ECDSAP256, ECDSAP384, ECDSAP521, ED25519]
    checks:
      - required: [signerName, keyType]
      - certificates.check_projection
      - since 1.35: [keys: {userAnnotations: {anyCase: PREFIXED_NAME}}]
  EphemeralVolumeSource:
    checks: [required: [volumeClaimTemplate]]
  PersistentVolumeClaimTemplate:
    checks: [labels.check_claim_template_metadata]
  PersistentVolumeClaimSpec:
    formats: {storageClassName: {orEmpty: DNS_SUBDOMAIN}, volumeAttributesClassName: {orEmpty: DNS_SUBDOMAIN}}
    checks:
      - required: [accessModes]
      - volumes.check_access_modes
      - required: [resources.requests.storage]
      - formats: {resources.requests.storage: resources.POSITIVE_AMOUNT}
      - volumes.check_data_source
