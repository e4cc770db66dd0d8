# Merged over crossplane.yaml. tables/crossplane-aws.json has the generated locks.
# The probe plans made-up values, so it takes some conditional locks for plain ones, and cannot plan a few kinds at all.
policy:
  deletionLoses: the AWS resource

# It only writes a kubeconfig.
notOurs: [ClusterAuth.eks.aws.m.upbound.io, ClusterAuth.eks.aws.upbound.io]

kinds:
  Application.emrserverless:
    unsure: [spec.forProvider.networkConfiguration]
  BucketLifecycleConfiguration.s3:
    free: [spec.forProvider.expectedBucketOwner]  # Crossplane drops it from the diff.
  Cluster.eks:
    unsure: [spec.forProvider.computeConfig.nodeRoleArn]
  ComputeEnvironment.batch:
    unsure: [spec.forProvider.computeResources]
  Domain.elasticsearch:
    unsure: [spec.forProvider.advancedSecurityOptions, spec.forProvider.encryptAtRest, spec.forProvider.nodeToNodeEncryption]
  Domain.opensearch:
    unsure: [spec.forProvider.encryptAtRest.kmsKeyId]
    locks:
      - {path: spec.forProvider.encryptAtRest.enabled, answer: provider, only: &turnedOff [{from: [true], to: [false]}]}
      - {path: spec.forProvider.nodeToNodeEncryption.enabled, answer: provider, only: *turnedOff}
  LBListener.elbv2:
    locks:
      - path: spec.forProvider.loadBalancerArn
        answer: provider
        references: [loadBalancerArnRef]
        selectors: [loadBalancerArnSelector]
  LustreFileSystem.fsx:
    unsure: [spec.forProvider.storageCapacity]
  OpenIDConnectProvider.iam:
    locks: [{path: spec.forProvider.url, answer: provider, compare: [host]}]
  Record.route53: &named
    locks: [{path: spec.forProvider.name, answer: provider, compare: [host]}]
  SecurityGroupRule.ec2:
    # A protocol can be written by its name or its number.
    locks:
      - path: spec.forProvider.protocol
        answer: provider
        compare: [ignoreCase]
        only:
          - {from: &tcp [tcp, 6], to: [udp, 17, icmp, 1, all, -1]}
          - {from: [udp, 17], to: [tcp, 6, icmp, 1, all, -1]}
          - {from: [icmp, 1, all, -1], to: *tcp}
  Server.transfer:
    unsure: [spec.forProvider.endpointDetails]
  ServerlessCache.elasticache:
    unsure: [spec.forProvider.engine, spec.forProvider.majorEngineVersion]
  # From the provider's internal/service/dynamodb/table.go.
  Table.dynamodb:
    complete: true
    locks:
      - {path: spec.forProvider.hashKey, answer: provider}
      - {path: spec.forProvider.rangeKey, answer: provider, default: null}
      - {path: spec.forProvider.importTable.s3BucketSource, answer: provider, compare: [presence], unsure: true}
      - {path: spec.forProvider.localSecondaryIndex.name, answer: provider}
      - {path: spec.forProvider.localSecondaryIndex.nonKeyAttributes, answer: provider}
      - {path: spec.forProvider.localSecondaryIndex.projectionType, answer: provider}
      - {path: spec.forProvider.localSecondaryIndex.rangeKey, answer: provider}
      - {path: spec.forProvider.localSecondaryIndex, answer: provider, compare: [presence], default: null}
      - {path: spec.forProvider.restoreDateTime, answer: provider}
      - {path: spec.forProvider.restoreSourceName, answer: provider}
      - {path: spec.forProvider.restoreSourceTableArn, answer: provider}
      - {path: spec.forProvider.restoreToLatestTime, answer: provider}
  TaskDefinition.ecs:
    locks: [{path: spec.forProvider.containerDefinitions, answer: provider, unsure: true}]
  VPC.ec2:
    locks: [{path: spec.forProvider.instanceTenancy, answer: provider, default: default, only: [{to: [dedicated]}]}]
  VPCEndpoint.ec2:
    unsure: [spec.forProvider.privateDnsEnabled]
  Zone.route53: *named
