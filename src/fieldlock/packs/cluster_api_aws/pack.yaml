# Cluster API Provider AWS, for clusters on EC2 and for EKS.
admission: false
kinds:
  - {group: &group infrastructure.cluster.x-k8s.io, kind: AWSCluster, plural: awsclusters, file: cluster.yaml}
  - {group: *group, kind: AWSClusterTemplate, plural: awsclustertemplates, file: cluster.yaml}
  - {group: *group, kind: AWSClusterControllerIdentity, plural: awsclustercontrolleridentities, file: identities.yaml}
  - {group: *group, kind: AWSClusterRoleIdentity, plural: awsclusterroleidentities, file: identities.yaml}
  - {group: *group, kind: AWSClusterStaticIdentity, plural: awsclusterstaticidentities, file: identities.yaml}
  - {group: *group, kind: AWSMachine, plural: awsmachines, file: machine.yaml}
  - {group: *group, kind: AWSMachineTemplate, plural: awsmachinetemplates, file: machine.yaml}
  - {group: *group, kind: AWSMachinePool, plural: awsmachinepools, file: machine-pool.yaml}
  - {group: *group, kind: AWSManagedMachinePool, plural: awsmanagedmachinepools, file: eks-node-group.yaml}
  - {group: *group, kind: AWSFargateProfile, plural: awsfargateprofiles, file: eks-fargate-profile.yaml}
  - group: controlplane.cluster.x-k8s.io
    kind: AWSManagedControlPlane
    plural: awsmanagedcontrolplanes
    file: eks-control-plane.yaml
  - group: controlplane.cluster.x-k8s.io
    kind: AWSManagedControlPlaneTemplate
    plural: awsmanagedcontrolplanetemplates
    file: eks-control-plane.yaml

include:
  cluster-api-aws-cluster:
    - &bastion {file: checks/bastion.yaml, at: spec.bastion}
    - &ssh-key {file: checks/ssh-key-name.yaml, at: spec.sshKeyName, operations: [create]}
    - {file: checks/tags.yaml, at: spec.additionalTags, kinds: [AWSCluster]}
    - &new-cluster {file: checks/network.yaml, at: spec.network, kinds: [AWSCluster], operations: [create]}
    - {<<: *new-cluster, file: checks/elastic-ip-pool.yaml, at: spec.network.vpc.elasticIpPool}
    - {<<: *new-cluster, file: checks/ingress-rule.yaml, at: "spec.network.additionalControlPlaneIngressRules[*]"}
    - {<<: *new-cluster, file: checks/ingress-rule.yaml, at: "spec.network.additionalNodeIngressRules[*]"}
    - {<<: *new-cluster, file: checks/ingress-rule.yaml, at: "spec.controlPlaneLoadBalancer.ingressRules[*]"}
    - {<<: *new-cluster, file: checks/ingress-rule.yaml, at: "spec.secondaryControlPlaneLoadBalancer.ingressRules[*]"}
    - {<<: *new-cluster, file: checks/load-balancer.yaml, at: spec.controlPlaneLoadBalancer}
    - {<<: *new-cluster, file: checks/load-balancer.yaml, at: spec.secondaryControlPlaneLoadBalancer}
  cluster-api-aws-controller-identity: &identity
    - {file: ../cluster_api_machines/checks/selector.yaml, at: spec.allowedNamespaces.selector}
  cluster-api-aws-role-identity: *identity
  cluster-api-aws-static-identity: *identity
  cluster-api-aws-machine:
    - *ssh-key
    - &tags {file: checks/tags.yaml, at: spec.additionalTags}
    - {file: checks/instance.yaml, at: spec}
    - {file: checks/capacity.yaml, at: spec, kinds: [AWSMachine], operations: [create]}
    - {file: checks/elastic-ip-pool.yaml, at: spec.elasticIpPool, kinds: [AWSMachine], operations: [create]}
  cluster-api-aws-machine-pool:
    - *tags
    - &hooks {file: checks/lifecycle-hooks.yaml, at: spec.lifecycleHooks}
    - {file: checks/instance.yaml, at: spec.awsLaunchTemplate}
    - {file: checks/capacity.yaml, at: spec.awsLaunchTemplate, operations: [create]}
  cluster-api-aws-eks-control-plane:
    - *bastion
    - *tags
    - {file: checks/eks-control-plane.yaml, at: spec}
  cluster-api-aws-eks-node-group: [*tags, *hooks]
  cluster-api-aws-eks-fargate-profile: [*tags]
