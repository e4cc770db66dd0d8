# CustomResourceDefinitions and APIServices, as objects in their own right.
include: [webhook_clients]

kinds:
  CustomResourceDefinition:
    rechecksName: false
    anyFinalizer: true
    createChecks: [extensions.check_definition_name]
    loses: every object of the kind that it defines
    locks:
      - path: spec.group
        remedy: &redefine >-
          define a kind under a new name and move the objects to it; deleting this definition deletes them all
      - {path: spec.names.plural, remedy: *redefine}
      - &established
        path: spec.scope
        condition: once the definition is established, as it is assumed to be without a status
        when: extensions.is_established
        remedy: *redefine
      - {<<: *established, path: spec.names.kind}
      - path: spec.versions
        rule: cannot lose a version
        condition: that objects were stored in
        find: extensions.stored_versions_removed
        remedy: >-
          keep the version with served: false, rewrite every object in the new storage version,
          take the old one out of status.storedVersions, and only then remove it
      - <<: *established
        path: spec.conversion.webhook.clientConfig.caBundle
        rule: cannot become anything but PEM certificates
        find: extensions.certificates_lost
        remedy: leave caBundle out, rather than use a placeholder, if something injects it
  APIService: {name: PATH_SEGMENT, anyFinalizer: true}

types:
  CustomResourceDefinition:
    checks:
      - when: {spec.group: {contains: '(\A|\.)(k8s|kubernetes)\.io\Z'}}
        checks:
          - required: [&approval 'metadata.annotations["api-approved.kubernetes.io"]']
            message: &unapproved must be a URL, or start with `unapproved`, in this group
          - forbidden: [*approval]
            unless: {'metadata.annotations["api-approved.kubernetes.io"]': {contains: '\Aunapproved|://'}}
            message: *unapproved
  CustomResourceDefinitionSpec:
    formats: {group: extensions.GROUP, scope: [Namespaced, Cluster]}
    checks:
      - required: [versions]
      - {unique: versions, by: [name]}
      - forbidden: [versions]
        unless: extensions.has_one_storage_version
        message: must have exactly one storage version
      - {forbidden: [preserveUnknownFields], message: cannot be true, hint: use x-kubernetes-preserve-unknown-fields}
  CustomResourceDefinitionNames:
    defaults: [extensions.fill_names]
    formats:
      plural: LETTER_FIRST_LABEL
      singular: LETTER_FIRST_LABEL
      shortNames: LETTER_FIRST_LABEL
      categories: LETTER_FIRST_LABEL
      kind: {anyCase: LETTER_FIRST_LABEL}
      listKind: {anyCase: LETTER_FIRST_LABEL}
    checks:
      - {forbidden: [listKind], when: extensions.list_kind_is_kind, message: must differ from kind}
  CustomResourceDefinitionVersion:
    formats: {name: LETTER_FIRST_LABEL}
    checks:
      - required: [schema.openAPIV3Schema]
      - {in: schema.openAPIV3Schema, checks: [extensions.check_schema]}
      - extensions.check_selectable_fields
      - {forbidden: [deprecationWarning], unless: {deprecated: set}, message: needs deprecated to be true}
  CustomResourceColumnDefinition:
    formats:
      type: [integer, number, string, boolean, date]
      format: [int32, int64, float, double, byte, date, date-time, password]
      jsonPath: {startsWith: [.]}
  CustomResourceSubresources:
    formats: {status: MAP}
  CustomResourceSubresourceScale:
    formats:
      specReplicasPath: {startsWith: [.spec.]}
      statusReplicasPath: {startsWith: [.status.]}
      labelSelectorPath: {orEmpty: {startsWith: [.spec., .status.]}}
  SelectableField:
    formats: {jsonPath: {startsWith: [.]}}
    checks: [required: [jsonPath]]
  CustomResourceConversion:
    formats: {strategy: [None, Webhook]}
    checks:
      - forbidden: [webhook]
        when: {webhook: NOT_EMPTY}
        unless: {strategy: [Webhook]}
        message: needs the strategy Webhook
      - {when: {strategy: [Webhook]}, required: [webhook.clientConfig, webhook.conversionReviewVersions]}
  WebhookConversion:
    formats: {conversionReviewVersions: LETTER_FIRST_LABEL}
    checks:
      - forbidden: [conversionReviewVersions]
        unless: {conversionReviewVersions: [v1, v1beta1]}
        message: must have v1 or v1beta1
      - unique: conversionReviewVersions
  APIService:
    checks: [extensions.check_api_service_name]
  APIServiceSpec:
    formats:
      group: DNS_SUBDOMAIN
      version: LETTER_FIRST_LABEL
      groupPriorityMinimum: {min: 1, max: 20000}
      versionPriority: {min: 1, max: 1000}
    checks:
      - required: [version]
      - {required: [group], unless: {version: [v1]}}
      - {forbidden: [insecureSkipTLSVerify], when: {caBundle: set}, message: cannot be true with a caBundle}
      - {forbidden: [caBundle, insecureSkipTLSVerify], unless: {service: set}, message: needs a service}
