# ConfigMaps, Secrets and Namespaces.
kinds:
  ConfigMap:
    judgesUnchanged: true
    locks:
      - &immutable
        path: data
        condition: once `immutable` is true
        when: config.is_immutable
        remedy: give it a new name, such as one with a hash of its content, and point the pods at that
      - {<<: *immutable, path: binaryData, find: changes.of_strict_map, evenIfUnchanged: true}
      - {<<: *immutable, path: immutable}
  Secret:
    judgesUnchanged: true
    sensitive: [data, stringData, 'metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]']
    locks:
      - {path: type, remedy: "delete the Secret and create it again, or give it a new name"}
      - {<<: *immutable, path: data, find: changes.of_strict_map, evenIfUnchanged: true}
      - {<<: *immutable, path: immutable}
  Namespace:
    name: DNS_LABEL
    validatedOnCreate: [spec]
    loses: everything in the namespace, its claims included

types:
  ConfigMap:
    keepsEmpty: [binaryData]
    checks:
      - keys: {data: DATA_KEY, binaryData: DATA_KEY}
      - config.check_config_map
  Secret:
    keepsEmpty: [data]
    defaults: [config.fill_secret]
    checks:
      - keys: {data: DATA_KEY}
      - config.check_secret
      - required: ['metadata.annotations["kubernetes.io/service-account.name"]']
        when: {type: [kubernetes.io/service-account-token]}
        message: is required in a Secret of type kubernetes.io/service-account-token
  NamespaceSpec:
    formats:
      finalizers:
        anyOf: [[kubernetes, orphan, foregroundDeletion], PREFIXED_NAME]
        mustBe: kubernetes, or a name with a domain
