{
  "admission": false,
  "kinds": [
    {"group": "cassandra.datastax.com", "kind": "CassandraDatacenter", "plural": "cassandradatacenters", "file": "cass-operator.yaml"},
    {"group": "cdi.kubevirt.io", "kind": "DataVolume", "plural": "datavolumes", "file": "cdi.yaml"},
    {"group": "cdi.kubevirt.io", "kind": "DataImportCron", "plural": "dataimportcrons", "file": "cdi.yaml"},
    {"group": "cdi.kubevirt.io", "kind": "VolumeImportSource", "plural": "volumeimportsources", "file": "cdi.yaml"},
    {"group": "cdi.kubevirt.io", "kind": "VolumeUploadSource", "plural": "volumeuploadsources", "file": "cdi.yaml"},
    {"group": "postgresql.cnpg.io", "kind": "Cluster", "plural": "clusters", "file": "cloudnative-pg.yaml"},
    {"group": "postgresql.cnpg.io", "kind": "Database", "plural": "databases", "file": "cloudnative-pg.yaml"},
    {"group": "elasticsearch.k8s.elastic.co", "kind": "Elasticsearch", "plural": "elasticsearches", "file": "eck.yaml"},
    {"group": "kibana.k8s.elastic.co", "kind": "Kibana", "plural": "kibanas", "file": "eck.yaml"},
    {"group": "apm.k8s.elastic.co", "kind": "ApmServer", "plural": "apmservers", "file": "eck.yaml"},
    {"group": "enterprisesearch.k8s.elastic.co", "kind": "EnterpriseSearch", "plural": "enterprisesearches", "file": "eck.yaml"},
    {"group": "beat.k8s.elastic.co", "kind": "Beat", "plural": "beats", "file": "eck.yaml"},
    {"group": "logstash.k8s.elastic.co", "kind": "Logstash", "plural": "logstashes", "file": "eck.yaml"},
    {"group": "agent.k8s.elastic.co", "kind": "Agent", "plural": "agents", "file": "eck.yaml"},
    {"group": "keda.sh", "kind": "ScaledObject", "plural": "scaledobjects", "file": "keda.yaml"},
    {"group": "eventing.knative.dev", "kind": "Broker", "plural": "brokers", "file": "knative-eventing.yaml"},
    {"group": "eventing.knative.dev", "kind": "Trigger", "plural": "triggers", "file": "knative-eventing.yaml"},
    {"group": "messaging.knative.dev", "kind": "Channel", "plural": "channels", "file": "knative-eventing.yaml"},
    {"group": "messaging.knative.dev", "kind": "Subscription", "plural": "subscriptions", "file": "knative-eventing.yaml"},
    {"group": "serving.knative.dev", "kind": "Service", "plural": "services", "file": "knative-serving.yaml"},
    {"group": "serving.knative.dev", "kind": "Configuration", "plural": "configurations", "file": "knative-serving.yaml"},
    {"group": "serving.knative.dev", "kind": "Revision", "plural": "revisions", "file": "knative-serving.yaml"},
    {"group": "kubevirt.io", "kind": "VirtualMachine", "plural": "virtualmachines", "file": "kubevirt.yaml"},
    {"group": "kubevirt.io", "kind": "VirtualMachineInstance", "plural": "virtualmachineinstances", "file": "kubevirt.yaml"},
    {"group": "kubevirt.io", "kind": "VirtualMachineInstanceMigration", "plural": "virtualmachineinstancemigrations", "file": "kubevirt.yaml"},
    {"group": "pool.kubevirt.io", "kind": "VirtualMachinePool", "plural": "virtualmachinepools", "file": "kubevirt.yaml"},
    {"group": "snapshot.kubevirt.io", "kind": "VirtualMachineSnapshot", "plural": "virtualmachinesnapshots", "file": "kubevirt.yaml"},
    {"group": "snapshot.kubevirt.io", "kind": "VirtualMachineRestore", "plural": "virtualmachinerestores", "file": "kubevirt.yaml"},
    {"group": "export.kubevirt.io", "kind": "VirtualMachineExport", "plural": "virtualmachineexports", "file": "kubevirt.yaml"},
    {"group": "kyverno.io", "kind": "ClusterPolicy", "plural": "clusterpolicies", "file": "kyverno.yaml"},
    {"group": "kyverno.io", "kind": "Policy", "plural": "policies", "file": "kyverno.yaml"},
    {"group": "longhorn.io", "kind": "Volume", "plural": "volumes", "file": "longhorn.yaml"},
    {"group": "longhorn.io", "kind": "Snapshot", "plural": "snapshots", "file": "longhorn.yaml"},
    {"group": "longhorn.io", "kind": "BackingImage", "plural": "backingimages", "file": "longhorn.yaml"},
    {"group": "longhorn.io", "kind": "Node", "plural": "nodes", "file": "longhorn.yaml"},
    {"group": "k8s.mariadb.com", "kind": "Database", "plural": "databases", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "User", "plural": "users", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "Grant", "plural": "grants", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "Connection", "plural": "connections", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "Backup", "plural": "backups", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "PhysicalBackup", "plural": "physicalbackups", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "PointInTimeRecovery", "plural": "pointintimerecoveries", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "Restore", "plural": "restores", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "SqlJob", "plural": "sqljobs", "file": "mariadb-sql.yaml"},
    {"group": "k8s.mariadb.com", "kind": "MariaDB", "plural": "mariadbs", "file": "mariadb.yaml", "scale": true},
    {"group": "k8s.mariadb.com", "kind": "MaxScale", "plural": "maxscales", "file": "mariadb.yaml", "scale": true},
    {"group": "route.openshift.io", "kind": "Route", "plural": "routes", "file": "openshift.yaml"},
    {"group": "monitoring.coreos.com", "kind": "Prometheus", "plural": "prometheuses", "file": "prometheus-operator.yaml"},
    {"group": "monitoring.coreos.com", "kind": "PrometheusAgent", "plural": "prometheusagents", "file": "prometheus-operator.yaml"},
    {"group": "monitoring.coreos.com", "kind": "Alertmanager", "plural": "alertmanagers", "file": "prometheus-operator.yaml", "scale": true},
    {"group": "monitoring.coreos.com", "kind": "ThanosRuler", "plural": "thanosrulers", "file": "prometheus-operator.yaml"},
    {"group": "rabbitmq.com", "kind": "Queue", "plural": "queues", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Vhost", "plural": "vhosts", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "SuperStream", "plural": "superstreams", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "User", "plural": "users", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Exchange", "plural": "exchanges", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Binding", "plural": "bindings", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Permission", "plural": "permissions", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "TopicPermission", "plural": "topicpermissions", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Policy", "plural": "policies", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "OperatorPolicy", "plural": "operatorpolicies", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Federation", "plural": "federations", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "Shovel", "plural": "shovels", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "SchemaReplication", "plural": "schemareplications", "file": "rabbitmq-topology.yaml"},
    {"group": "rabbitmq.com", "kind": "RabbitmqCluster", "plural": "rabbitmqclusters", "file": "rabbitmq.yaml"},
    {"group": "ceph.rook.io", "kind": "CephCluster", "plural": "cephclusters", "file": "rook.yaml"},
    {"group": "ceph.rook.io", "kind": "CephBlockPool", "plural": "cephblockpools", "file": "rook.yaml"},
    {"group": "ceph.rook.io", "kind": "CephFilesystem", "plural": "cephfilesystems", "file": "rook.yaml"},
    {"group": "ceph.rook.io", "kind": "CephObjectStore", "plural": "cephobjectstores", "file": "rook.yaml"},
    {"group": "ceph.rook.io", "kind": "CephObjectZone", "plural": "cephobjectzones", "file": "rook.yaml"},
    {"group": "ceph.rook.io", "kind": "CephFilesystemSubVolumeGroup", "plural": "cephfilesystemsubvolumegroups", "file": "rook.yaml"},
    {"group": "ceph.rook.io", "kind": "CephBlockPoolRadosNamespace", "plural": "cephblockpoolradosnamespaces", "file": "rook.yaml"},
    {"group": "objectbucket.io", "kind": "ObjectBucketClaim", "plural": "objectbucketclaims", "file": "rook.yaml"},
    {"group": "scylla.scylladb.com", "kind": "ScyllaCluster", "plural": "scyllaclusters", "file": "scylla.yaml"},
    {"group": "scylla.scylladb.com", "kind": "ScyllaDBDatacenter", "plural": "scylladbdatacenters", "file": "scylla.yaml"},
    {"group": "scylla.scylladb.com", "kind": "ScyllaDBCluster", "plural": "scylladbclusters", "file": "scylla.yaml"},
    {"group": "scylla.scylladb.com", "kind": "ScyllaDBManagerTask", "plural": "scylladbmanagertasks", "file": "scylla.yaml"},
    {"group": "scylla.scylladb.com", "kind": "ScyllaDBMonitoring", "plural": "scylladbmonitorings", "file": "scylla.yaml"},
    {"group": "scylla.scylladb.com", "kind": "NodeConfig", "plural": "nodeconfigs", "file": "scylla.yaml"},
    {"group": "kafka.strimzi.io", "kind": "Kafka", "plural": "kafkas", "file": "strimzi-kafka.yaml"},
    {"group": "kafka.strimzi.io", "kind": "KafkaNodePool", "plural": "kafkanodepools", "file": "strimzi.yaml", "scale": true},
    {"group": "kafka.strimzi.io", "kind": "KafkaTopic", "plural": "kafkatopics", "file": "strimzi.yaml"},
    {"group": "acid.zalan.do", "kind": "postgresql", "plural": "postgresqls", "file": "zalando-postgres.yaml"}
  ],
  "python": {
    "operators-cloudnative-pg-cluster": {"checks": [
      {
        "name": "storage-size",
        "function": "cloudnative_pg.keep_storage_size",
        "path": "spec.storage",
        "operations": ["update"],
        "message": "the storage of the data, the WAL and a tablespace cannot shrink",
        "hint": "Create a second cluster, and bootstrap it from this one or from a backup."
      },
      {
        "name": "major-version",
        "function": "cloudnative_pg.keep_major_version",
        "path": "spec.imageName",
        "operations": ["update"],
        "message": "the major version cannot go down, or up to one before 16"
      }
    ]},
    "operators-kyverno-cluster-policy": {"checks": [
      {
        "name": "generate-rules",
        "function": "kyverno.keep_generate_rules",
        "path": "spec.rules",
        "operations": ["update"],
        "onChange": "replace",
        "message": "a generate rule cannot be changed outside its generate block"
      }
    ]},
    "operators-kyverno-policy": {"checks": [
      {
        "name": "generate-rules",
        "function": "kyverno.keep_generate_rules",
        "path": "spec.rules",
        "operations": ["update"],
        "onChange": "replace",
        "message": "a generate rule cannot be changed outside its generate block"
      }
    ]},
    "operators-eck-elasticsearch": {"checks": [
      {
        "name": "claim-templates",
        "function": "eck.keep_node_set_claims",
        "path": "spec.nodeSets",
        "operations": ["update"],
        "atAdmission": false,
        "message": "claim templates can only ask for more storage",
        "hint": "Give the node set a new name too, and ECK moves the data. A growth that never took effect can be taken back."
      }
    ]},
    "operators-eck-logstash": {"checks": [
      {
        "name": "claim-templates",
        "function": "eck.keep_logstash_claims",
        "path": "spec.volumeClaimTemplates",
        "operations": ["update"],
        "message": "claim templates can only ask for more storage",
        "hint": "Create a Logstash of another name, and delete this one once its queues are empty."
      }
    ]},
    "operators-keda-scaled-object": {"checks": [
      {
        "name": "one-scaler",
        "function": "keda.find_other_scalers",
        "path": "spec.scaleTargetRef.name",
        "operations": ["create", "update"],
        "severity": "warning",
        "atAdmission": false,
        "message": "nothing else may scale the same workload",
        "hint": "Delete the other one in an earlier change: an applier creates before it prunes."
      }
    ]},
    "operators-kubevirt-virtual-machine": {"checks": [
      {
        "name": "data-volume-templates",
        "function": "kubevirt.find_unapplied_templates",
        "path": "spec.dataVolumeTemplates",
        "operations": ["update"],
        "severity": "warning",
        "enforcedBy": "controller",
        "atAdmission": false,
        "message": "an existing DataVolume does not follow its template",
        "hint": "To grow the disk, edit its claim. For a new disk, give the template a new name."
      }
    ]}
  }
}
