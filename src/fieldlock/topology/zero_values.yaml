# What a stored template has although its manifest does not. A mutating or converting webhook writes the object out
# from its Go type, which gives a zero value to each struct and to each field that is not marked `omitempty`.
#
# By kind and version, the paths below spec.template.spec. Each applies only where the template has its parent.
AWSClusterTemplate/v1beta2:
  <<: &aws {bastion: {}, bastion.enabled: false, network: {}, network.vpc: {}}
  controlPlaneEndpoint: &endpoint {host: "", port: 0}
  controlPlaneLoadBalancer.crossZoneLoadBalancing: false
  secondaryControlPlaneLoadBalancer.crossZoneLoadBalancing: false
AWSManagedControlPlaneTemplate/v1beta2:
  <<: *aws
  controlPlaneEndpoint: *endpoint
  endpointAccess: {}
  kubeProxy: {}
  vpcCni: {}
  logging.apiServer: false
  logging.audit: false
  logging.authenticator: false
  logging.controllerManager: false
  logging.scheduler: false

AzureClusterTemplate/v1beta1:
  location: ""
  bastionSpec: {}
  cloudProviderConfigOverrides.backOffs: {}
AzureMachineTemplate/v1beta1:
  vmSize: ""
  sshPublicKey: ""  # In truth a random key, which the patch replaces.
  image.marketplace.thirdPartyImage: false
AzureManagedControlPlaneTemplate/v1beta1:
  location: ""
  aadProfile.managed: false
  fleetsMember.managerName: ""
  fleetsMember.managerResourceGroup: ""
  securityProfile.azureKeyVaultKms.enabled: false
  securityProfile.azureKeyVaultKms.keyID: ""
  securityProfile.defender.logAnalyticsWorkspaceResourceID: ""
  securityProfile.defender.securityMonitoring: {enabled: false}
  securityProfile.imageCleaner.enabled: false
  securityProfile.workloadIdentity.enabled: false
AzureManagedMachinePoolTemplate/v1beta1:
  sku: ""

GCPClusterTemplate/v1beta1: {project: "", region: "", controlPlaneEndpoint: *endpoint, network: {}, loadBalancer: {}}
GCPMachineTemplate/v1beta1: {instanceType: ""}
GCPManagedControlPlaneTemplate/v1beta1: {project: "", location: "", enableAutopilot: false, enableIdentityService: false}
GCPManagedMachinePoolTemplate/v1beta1: {nodeNetwork: {}, nodeSecurity: {}, nodeSecurity.serviceAccount: {}}

KubeadmConfigTemplate/v1beta1:
  clusterConfiguration.apiServer: {}
  clusterConfiguration.controllerManager: {}
  clusterConfiguration.dns: {}
  clusterConfiguration.etcd: {}
  clusterConfiguration.networking: {}
  clusterConfiguration.scheduler: {}
  initConfiguration.localAPIEndpoint: {}
  initConfiguration.nodeRegistration: {}
  joinConfiguration.controlPlane.localAPIEndpoint: {}
  joinConfiguration.discovery: {}
  joinConfiguration.nodeRegistration: {}
KubeadmControlPlaneTemplate/v1beta1:
  machineTemplate: {}
  machineTemplate.metadata: {}
  kubeadmConfigSpec.clusterConfiguration.apiServer: {}
  kubeadmConfigSpec.clusterConfiguration.controllerManager: {}
  kubeadmConfigSpec.clusterConfiguration.dns: {}
  kubeadmConfigSpec.clusterConfiguration.etcd: {}
  kubeadmConfigSpec.clusterConfiguration.networking: {}
  kubeadmConfigSpec.clusterConfiguration.scheduler: {}
  kubeadmConfigSpec.initConfiguration.localAPIEndpoint: {}
  kubeadmConfigSpec.initConfiguration.nodeRegistration: {}
  kubeadmConfigSpec.joinConfiguration.controlPlane.localAPIEndpoint: {}
  kubeadmConfigSpec.joinConfiguration.discovery: {}
  kubeadmConfigSpec.joinConfiguration.nodeRegistration: {}
