# Azure Service Operator. Nothing upstream lists the fields that Azure cannot change, so this family has no table.
# Each lock under `kinds` forces a replacement in Terraform's azurerm provider 4.80.0 too. See format.py for the keys.
policy:
  upstream: {name: azure-service-operator, version: v2.20.0}
  defaultsComplete: true
  exempt: {groups: ["system:serviceaccounts:azureserviceoperator-system"]}
  params:
    reconcilePolicy: manage  # The operator's DEFAULT_RECONCILE_POLICY.
  related:
    namespaces: {kind: Namespace, allNamespaces: true, where: {metadata.name: "object.metadata.?namespace.orValue('')"}}
  deletionLoses: the Azure resource
  deletionLosesWhen: >-
    !(object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy']
      .or(related.namespaces[?0].?metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'])
      .orValue(params.reconcilePolicy) in ['skip', 'detach-on-delete'])

sendsUpdatesWhen: >-
  object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy']
    .or(related.namespaces[?0].?metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'])
    .orValue(params.reconcilePolicy) != 'skip'

# The pack `aso` has these.
notOurs:
  - ManagedCluster.containerservice.azure.com
  - ManagedClustersAgentPool.containerservice.azure.com
  - ResourceGroup.resources.azure.com

answers:
  webhook:
    enforcedBy: webhookPlain
    message: cannot be changed once the Azure resource exists
    asWritten: true
    hint: &second Keep the old value, or create a second resource under another name and move to it.
  webhookOfFilled:
    enforcedBy: webhookPlain
    message: cannot be changed once the Azure resource exists
    hint: *second
  azure:
    enforcedBy: cloud
    message: cannot be changed in this way in Azure
    whenIgnored: Azure refuses or ignores it, which may hold up the object's other edits too
    hint: >-
      Keep the old value, or create a second resource under another name and move to it.
      If this undoes an edit that never took effect, waive it.

everyKind:
  - {path: spec.azureName, answer: webhook, defaultsToName: true}
  - {path: spec.owner.name, answer: webhook}
  - {path: spec.owner.armId, answer: webhook}
  - {path: spec.location, answer: azure, compare: [ignoreCase, ignoreSpaces]}

kinds:
  Component.insights:
    locks: [{path: spec.Application_Type, answer: azure, compare: [ignoreCase]}]
  DatabaseAccount.documentdb:
    locks:
      - {path: spec.enableFreeTier, answer: azure, default: false}
      - {path: spec.kind, answer: azure}
  Disk.compute:
    locks:
      - {path: spec.creationData.createOption, answer: azure}
      - {path: spec.hyperVGeneration, answer: azure}
      - &zones {path: spec.zones, answer: azure, compare: [set]}
  FlexibleServer.dbformysql:
    locks:
      - &login {path: spec.administratorLogin, answer: azure}
      - &geoBackup {path: spec.backup.geoRedundantBackup, answer: azure, default: Disabled}
      - &subnet {path: spec.network.delegatedSubnetResourceReference, answer: azure, compare: [reference]}
      - &storage {path: spec.storage.storageSizeGB, answer: azure, only: decrease}
  FlexibleServer.dbforpostgresql:
    locks: [*login, *geoBackup, *subnet, *storage, {path: spec.version, answer: azure, only: decrease}]
  FlexibleServersDatabase.dbformysql: &database
    locks:
      - {path: spec.charset, answer: azure, compare: [ignoreCase]}
      - {path: spec.collation, answer: azure, compare: [ignoreCase]}
  FlexibleServersDatabase.dbforpostgresql: *database
  LoadBalancer.network:
    locks: [&skuName {path: spec.sku.name, answer: azure}, &skuTier {path: spec.sku.tier, answer: azure}]
  ManagedEnvironment.app:
    locks:
      - {path: spec.vnetConfiguration.infrastructureSubnetReference, answer: azure, compare: [reference]}
      - {path: spec.vnetConfiguration.internal, answer: azure, default: false}
      - {path: spec.zoneRedundant, answer: azure, default: false}
  Namespace.servicebus:
    locks:
      - {path: spec.premiumMessagingPartitions, answer: azure}
      - {path: spec.sku.name, answer: azure, only: [{from: [Premium]}, {to: [Premium]}]}
  NamespacesQueue.servicebus:
    locks:
      - &partitioning {path: spec.enablePartitioning, answer: azure, default: false}
      - &duplicates {path: spec.requiresDuplicateDetection, answer: azure, default: false}
      - &session {path: spec.requiresSession, answer: azure, default: false}
  NamespacesTopic.servicebus:
    locks: [*partitioning, *duplicates]
  NamespacesTopicsSubscription.servicebus:
    locks: [*session]
  NatGateway.network:
    locks: [*zones]
  PrivateDnsZonesVirtualNetworkLink.network:
    locks: [{path: spec.virtualNetwork.reference, answer: azure, compare: [reference]}]
  PrivateEndpoint.network:
    locks: [{path: spec.subnet.reference, answer: azure, compare: [reference]}]
  PublicIPAddress.network:
    locks:
      - &ipVersion {path: spec.publicIPAddressVersion, answer: azure, default: IPv4}
      # Azure can upgrade an address from Basic to Standard.
      - {path: spec.sku.name, answer: azure, only: [{from: [Standard], to: [Basic]}]}
      - *skuTier
      - *zones
  PublicIPPrefix.network:
    locks: [*ipVersion, *zones, {path: spec.prefixLength, answer: azure}]
  Redis.cache:
    locks:
      - {path: spec.sku.name, answer: azure, only: [{from: [Premium], to: [Standard, Basic]}, {from: [Standard], to: [Basic]}]}
      - {path: spec.subnetReference, answer: azure, compare: [reference]}
      - *zones
  Registry.containerregistry:
    locks: [{path: spec.zoneRedundancy, answer: azure}]
  RoleAssignment.authorization:
    locks:
      - &generatedName {path: spec.azureName, answer: webhookOfFilled}  # By default a UUID.
      - {path: spec.principalId, answer: azure, compare: [ignoreCase], selectors: [principalIdFromConfig]}
      - {path: spec.roleDefinitionReference, answer: azure, compare: [reference]}
  RoleDefinition.authorization:
    locks: [*generatedName]
  Server.sql:
    locks: [*login, {path: spec.version, answer: azure}]
  ServersDatabase.sql:
    locks:
      - {path: spec.collation, answer: azure, compare: [ignoreCase]}
      - {path: spec.isLedgerOn, answer: azure}
  SqlDatabaseContainer.documentdb:
    locks:
      - {path: spec.resource.partitionKey.kind, answer: azure}
      - {path: spec.resource.partitionKey.paths, answer: azure}
  SqlRoleAssignment.documentdb:
    locks: [*generatedName]
  StorageAccount.storage:
    locks:
      - {path: spec.dnsEndpointType, answer: azure}
      - {path: spec.encryption.requireInfrastructureEncryption, answer: azure, default: false}
      - {path: spec.isHnsEnabled, answer: azure, default: false}
      - {path: spec.isNfsV3Enabled, answer: azure, default: false}
      - path: spec.kind
        answer: azure
        only: [{from: [StorageV2, BlobStorage, BlockBlobStorage, FileStorage], to: [Storage, BlobStorage, BlockBlobStorage, FileStorage]}]
      - path: spec.sku.name
        answer: azure
        only:
          - {from: &local [Standard_LRS, Standard_GRS, Standard_RAGRS], to: &zonal [Standard_ZRS, Standard_GZRS, Standard_RAGZRS]}
          - {from: *zonal, to: *local}
          - {from: &premium [Premium_LRS, Premium_ZRS]}
          - {to: *premium}
  StorageAccountsFileServicesShare.storage:
    locks: [{path: spec.enabledProtocols, answer: azure}]
  VirtualMachine.compute:
    locks:
      - {path: spec.osProfile.adminUsername, answer: azure}
      - {path: spec.osProfile.computerName, answer: azure}
      - {path: spec.priority, answer: azure}
      - {path: spec.storageProfile.imageReference.offer, answer: azure, compare: [ignoreCase]}
      - {path: spec.storageProfile.imageReference.publisher, answer: azure, compare: [ignoreCase]}
      - {path: spec.storageProfile.imageReference.sku, answer: azure, compare: [ignoreCase]}
      - *zones
  VirtualNetworkGateway.network:
    locks: [{path: spec.gatewayType, answer: azure}, {path: spec.vpnType, answer: azure}]
  VirtualNetworksVirtualNetworkPeering.network:
    locks: [{path: spec.remoteVirtualNetwork.reference, answer: azure, compare: [reference]}]

# Other projects have groups under azure.com too. A kind that is not listed here gets the same rules in a plan.
groups:
  alertsmanagement.azure.com: [PrometheusRuleGroup, SmartDetectorAlertRule]
  apimanagement.azure.com: [Api, ApiDiagnostic, ApiPolicy, ApiVersionSet, AuthorizationProvider,
    AuthorizationProvidersAuthorization, AuthorizationProvidersAuthorizationsAccessPolicy, Backend, Certificate,
    Diagnostic, Group, Logger, NamedValue, Policy, PolicyFragment, Product, ProductApi, ProductGroup, ProductPolicy,
    Service, ServiceGateway, ServiceGatewayApi, ServiceGatewayCertificateAuthority,
    ServiceGatewayHostnameConfiguration, Subscription, User]
  app.azure.com: [AuthConfig, ContainerApp, Job, ManagedEnvironment]
  appconfiguration.azure.com: [ConfigurationStore, KeyValue, Replica, Snapshot]
  authorization.azure.com: [RoleAssignment, RoleDefinition]
  batch.azure.com: [BatchAccount]
  botservice.azure.com: [BotService]
  cache.azure.com: [Redis, RedisAccessPolicy, RedisAccessPolicyAssignment, RedisEnterprise, RedisEnterpriseDatabase,
    RedisEnterpriseDatabaseAccessPolicyAssignment, RedisFirewallRule, RedisLinkedServer, RedisPatchSchedule]
  cdn.azure.com: [AfdCustomDomain, AfdEndpoint, AfdOrigin, AfdOriginGroup, Profile, ProfilesEndpoint, Route, Rule,
    RuleSet, Secret, SecurityPolicy]
  cognitiveservices.azure.com: [Account, Deployment, Project]
  communication.azure.com: [CommunicationService, Domain, EmailService, SenderUsername]
  compute.azure.com: [AvailabilitySet, CapacityReservation, CapacityReservationGroup, Disk, DiskAccess,
    DiskEncryptionSet, Image, Snapshot, VirtualMachine, VirtualMachineScaleSet, VirtualMachineScaleSetsExtension,
    VirtualMachinesExtension]
  containerinstance.azure.com: [ContainerGroup]
  containerregistry.azure.com: [Registry, RegistryCacheRule, RegistryReplication]
  containerservice.azure.com: [Fleet, FleetsAutoUpgradeProfile, FleetsMember, FleetsUpdateRun, FleetsUpdateStrategy,
    IdentityBinding, MaintenanceConfiguration, ManagedCluster, ManagedClustersAgentPool, TrustedAccessRoleBinding]
  databasewatcher.azure.com: [SharedPrivateLink, Target, Watcher]
  datafactory.azure.com: [Factory]
  dataprotection.azure.com: [BackupVault, BackupVaultsBackupInstance, BackupVaultsBackupPolicy]
  dbformariadb.azure.com: [Configuration, Database, Server]
  dbformysql.azure.com: [FlexibleServer, FlexibleServersAdministrator, FlexibleServersConfiguration,
    FlexibleServersDatabase, FlexibleServersFirewallRule, User]
  dbforpostgresql.azure.com: [FlexibleServer, FlexibleServersAdministrator,
    FlexibleServersAdvancedThreatProtectionSettings, FlexibleServersBackup, FlexibleServersConfiguration,
    FlexibleServersDatabase, FlexibleServersFirewallRule, FlexibleServersVirtualEndpoint, User]
  devices.azure.com: [IotHub]
  documentdb.azure.com: [CassandraCluster, CassandraDataCenter, DatabaseAccount, FirewallRule, MongoCluster,
    MongodbDatabase, MongodbDatabaseCollection, MongodbDatabaseCollectionThroughputSetting,
    MongodbDatabaseThroughputSetting, MongodbRoleDefinition, MongodbUserDefinition, SqlDatabase, SqlDatabaseContainer,
    SqlDatabaseContainerStoredProcedure, SqlDatabaseContainerThroughputSetting, SqlDatabaseContainerTrigger,
    SqlDatabaseContainerUserDefinedFunction, SqlDatabaseThroughputSetting, SqlRoleAssignment]
  entra.azure.com: [Application, SecurityGroup, ServicePrincipal]
  eventgrid.azure.com: [Domain, DomainsTopic, EventSubscription, Namespace, NamespaceTopic, Topic]
  eventhub.azure.com: [Namespace, NamespacesAuthorizationRule, NamespacesEventhub,
    NamespacesEventhubsAuthorizationRule, NamespacesEventhubsConsumerGroup]
  insights.azure.com: [ActionGroup, ActivityLogAlert, AutoscaleSetting, Component, DataCollectionEndpoint,
    DataCollectionRule, DataCollectionRuleAssociation, DiagnosticSetting, MetricAlert, PricingPlan,
    ScheduledQueryRule, Webtest, Workbook]
  keyvault.azure.com: [Vault, VaultKey]
  kubernetesconfiguration.azure.com: [Extension, FluxConfiguration]
  kusto.azure.com: [Cluster, ClusterPrincipalAssignment, Database, DataConnection, PrincipalAssignment]
  machinelearningservices.azure.com: [Registry, Workspace, WorkspacesCompute, WorkspacesConnection]
  managedidentity.azure.com: [FederatedIdentityCredential, UserAssignedIdentity]
  monitor.azure.com: [Account]
  network.azure.com: [ApplicationGateway, ApplicationSecurityGroup, AzureFirewall, BastionHost, DdosProtectionPlan,
    DnsForwardingRuleset, DnsForwardingRuleSetsForwardingRule, DnsForwardingRuleSetsVirtualNetworkLink, DnsResolver,
    DnsResolversInboundEndpoint, DnsResolversOutboundEndpoint, DnsZone, DnsZonesAAAARecord, DnsZonesARecord,
    DnsZonesCAARecord, DnsZonesCNAMERecord, DnsZonesMXRecord, DnsZonesNSRecord, DnsZonesPTRRecord, DnsZonesSRVRecord,
    DnsZonesTXTRecord, FirewallPoliciesRuleCollectionGroup, FirewallPolicy, LoadBalancer, LoadBalancersInboundNatRule,
    NatGateway, NetworkInterface, NetworkSecurityGroup, NetworkSecurityGroupsSecurityRule, NetworkWatcher,
    NetworkWatchersFlowLog, PrivateDnsZone, PrivateDnsZonesAAAARecord, PrivateDnsZonesARecord,
    PrivateDnsZonesCNAMERecord, PrivateDnsZonesMXRecord, PrivateDnsZonesPTRRecord, PrivateDnsZonesSRVRecord,
    PrivateDnsZonesTXTRecord, PrivateDnsZonesVirtualNetworkLink, PrivateEndpoint, PrivateEndpointsPrivateDnsZoneGroup,
    PrivateLinkService, PublicIPAddress, PublicIPPrefix, RouteTable, RouteTablesRoute, TrafficManagerProfile,
    TrafficManagerProfilesAzureEndpoint, TrafficManagerProfilesExternalEndpoint, TrafficManagerProfilesNestedEndpoint,
    VirtualNetwork, VirtualNetworkGateway, VirtualNetworksSubnet, VirtualNetworksVirtualNetworkPeering,
    WebApplicationFirewallPolicy]
  network.frontdoor.azure.com: [WebApplicationFirewallPolicy]
  notificationhubs.azure.com: [Namespace, NamespacesAuthorizationRule, NotificationHub,
    NotificationHubsAuthorizationRule]
  operationalinsights.azure.com: [Workspace]
  portal.azure.com: [Dashboard]
  quota.azure.com: [Quota]
  redhatopenshift.azure.com: [HcpOpenShiftCluster, HcpOpenShiftClustersExternalAuth, HcpOpenShiftClustersNodePool,
    OpenShiftCluster]
  resources.azure.com: [ResourceGroup]
  search.azure.com: [SearchService]
  security.azure.com: [DefenderForStorageSetting]
  servicebus.azure.com: [Namespace, NamespacesAuthorizationRule, NamespacesQueue, NamespacesTopic,
    NamespacesTopicsSubscription, NamespacesTopicsSubscriptionsRule, QueueAuthorizationRule, TopicAuthorizationRule]
  servicelinker.azure.com: [Linker]
  signalrservice.azure.com: [CustomCertificate, CustomDomain, Replica, SignalR]
  sql.azure.com: [InstanceFailoverGroup, ManagedInstance, ManagedInstancesDatabase,
    ManagedInstancesDatabasesTransparentDataEncryption, Server, ServersAdministrator,
    ServersAdvancedThreatProtectionSetting, ServersAuditingSetting, ServersAzureADOnlyAuthentication,
    ServersConnectionPolicy, ServersDatabase, ServersDatabasesAdvancedThreatProtectionSetting,
    ServersDatabasesAuditingSetting, ServersDatabasesBackupLongTermRetentionPolicy,
    ServersDatabasesBackupShortTermRetentionPolicy, ServersDatabasesSecurityAlertPolicy,
    ServersDatabasesTransparentDataEncryption, ServersDatabasesVulnerabilityAssessment, ServersElasticPool,
    ServersEncryptionProtector, ServersFailoverGroup, ServersFirewallRule, ServersIPV6FirewallRule, ServersKey,
    ServersOutboundFirewallRule, ServersSecurityAlertPolicy, ServersVirtualNetworkRule,
    ServersVulnerabilityAssessment, User]
  storage.azure.com: [StorageAccount, StorageAccountsBlobService, StorageAccountsBlobServicesContainer,
    StorageAccountsFileService, StorageAccountsFileServicesShare, StorageAccountsManagementPolicy,
    StorageAccountsQueueService, StorageAccountsQueueServicesQueue, StorageAccountsTableService,
    StorageAccountsTableServicesTable]
  subscription.azure.com: [Alias]
  synapse.azure.com: [Workspace, WorkspacesBigDataPool]
  web.azure.com: [ServerFarm, Site, SitesSourcecontrol]
