# StorageVersionMigrations.
kinds:
  StorageVersionMigration:
    locks:
      - {path: spec, remedy: give the migration a new name}

types:
  GroupResource:
    formats: {group: DNS_SUBDOMAIN, resource: LETTER_FIRST_LABEL}
    checks: [required: [resource]]
