# AWS Controllers for Kubernetes. tables/ack.json has the generated locks, and format.py says what each key means.
policy:
  defaultsComplete: true
  exempt: {groups: ["system:serviceaccounts:ack-system"]}
  params:
    deletionPolicy: delete  # The controllers' --deletion-policy.
  related:
    namespaces: {kind: Namespace, allNamespaces: true, where: {metadata.name: "object.metadata.?namespace.orValue('')"}}
  deletionLoses: the AWS resource
  deletionLosesWhen: >-
    object.metadata.?annotations[?'services.k8s.aws/read-only'].orValue('').lowerAscii() != 'true' &&
    object.metadata.?annotations[?'services.k8s.aws/deletion-policy']
      .or(related.namespaces[?0].?metadata.?annotations[?(object.apiVersion.split('/')[0] + '/deletion-policy')])
      .orValue(params.deletionPolicy) != 'retain'

sendsUpdatesWhen: object.metadata.?annotations[?'services.k8s.aws/read-only'].orValue('').lowerAscii() != 'true'

answers:
  crd:
    enforcedBy: crd
    message: cannot be changed from one value to another
    hint: Keep the old value, or create a second resource under another name and move to it.
  neverSent:
    enforcedBy: cloud
    message: cannot be changed in AWS
    whenIgnored: ACK never sends the new value to AWS, and often reports no error
    hint: &undo >-
      Keep the old value, or create a second resource under another name and move to it.
      If this undoes an edit that never took effect, waive it.
  refused:
    enforcedBy: cloud
    message: cannot be changed in AWS
    whenIgnored: ACK reports an error, and the AWS resource stays as it is
    hint: *undo
  lookUp:
    enforcedBy: cloud
    message: is what ACK finds the AWS resource by
    whenIgnored: the first AWS resource is left behind, and ACK usually creates a second
    hint: *undo

everyKind:
  - {path: 'metadata.annotations["services.k8s.aws/region"]', answer: refused}

kinds:
  Alias.kms:
    locks: [{path: spec.name, answer: lookUp}]
  Bucket.s3:
    locks: [{path: spec.createBucketConfiguration.locationConstraint, answer: neverSent}]
  Cluster.eks:
    locks:
      - {path: spec.accessConfig.bootstrapClusterCreatorAdminPermissions, answer: neverSent}
      - {path: spec.kubernetesNetworkConfig.ipFamily, answer: refused}
      - {path: spec.kubernetesNetworkConfig.serviceIPv4CIDR, answer: refused}
  Cluster.kafka:
    locks: [{path: spec.brokerNodeGroupInfo.clientSubnets, answer: neverSent, compare: [set]}]
  DBCluster.rds:
    locks:
      - {path: spec.engine, answer: neverSent}
      - {path: spec.masterUsername, answer: neverSent}
  GlobalCluster.rds:
    locks: [{path: spec.databaseName, answer: neverSent}]
  LoadBalancer.elbv2:
    locks:
      - {path: spec.scheme, answer: neverSent, default: internet-facing}
      - {path: spec.type, answer: neverSent, default: application}
  Policy.iam:
    locks: [{path: spec.name, answer: neverSent}, &path {path: spec.path, answer: neverSent, default: /}]
  Role.iam:
    locks: [*path]
  TargetGroup.elbv2:
    locks: [{path: spec.targetType, answer: neverSent, default: instance}]
  VPC.ec2:
    locks: [{path: spec.instanceTenancy, answer: neverSent, default: default}]
  Queue.sqs:
    locks: [{path: spec.fifoQueue, answer: refused}]
  SecurityGroup.ec2:
    locks: [{path: spec.description, answer: neverSent}]
  TransitGatewayVPCAttachment.ec2:
    free: [spec.subnetIDs]  # An update sends the difference.
