# Requests for certificates, and trust bundles. The requests themselves are not parsed.
kinds:
  CertificateSigningRequest: {name: PATH_SEGMENT, carryOver: changes.keep_spec}
  ClusterTrustBundle:
    name: certificates.BUNDLE_NAME
    locks:
      - {path: spec.signerName, remedy: "give the bundle a new name, which starts with that of the new signer"}
  PodCertificateRequest:
    locks: [path: spec]

types:
  CertificateSigningRequestSpec:
    formats: {signerName: certificates.SIGNER_NAME, expirationSeconds: {min: 600}}
    checks: [required: [request, usages], unique: usages]
  ClusterTrustBundle:
    checks: [certificates.check_bundle_name]
  ClusterTrustBundleSpec:
    formats: {signerName: certificates.SIGNER_NAME, trustBundle: certificates.TRUST_BUNDLE}
    checks: [required: [trustBundle]]
  PodCertificateRequestSpec:
    formats:
      signerName: certificates.SIGNER_NAME
      nodeName: DNS_SUBDOMAIN
      podName: DNS_SUBDOMAIN
      serviceAccountName: DNS_SUBDOMAIN
      nodeUID: &uid {maxBytes: 128}
      podUID: *uid
      serviceAccountUID: *uid
    checks:
      - required: [signerName, nodeName, nodeUID, podName, podUID, serviceAccountName, serviceAccountUID]
      - required: [stubPKCS10Request]
      - certificates.check_lifetime
      - keys: {unverifiedUserAnnotations: {anyCase: PREFIXED_NAME}}
