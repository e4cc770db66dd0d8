# The projects whose CRDs are imported. The keys are those of `Project` in projects.py.
# Check a project's licence before you add it: nothing may be read from an AGPL source.

- name: flux
  component: source-controller
  repository: fluxcd/source-controller
  licence: Apache-2.0
  releases: [v1.9.1, v1.6.2, v1.3.0]
  files: [config/crd/bases/*]
- name: flux
  component: kustomize-controller
  repository: fluxcd/kustomize-controller
  licence: Apache-2.0
  releases: [v1.9.4, v1.6.1, v1.3.0]
  files: [config/crd/bases/*]
- name: flux
  component: helm-controller
  repository: fluxcd/helm-controller
  licence: Apache-2.0
  releases: [v1.6.3, v1.3.0, v1.0.1]
  files: [config/crd/bases/*]
- name: flux
  component: notification-controller
  repository: fluxcd/notification-controller
  licence: Apache-2.0
  releases: [v1.9.3, v1.6.0, v1.3.0]
  files: [config/crd/bases/*]
- name: flux
  component: image-reflector-controller
  repository: fluxcd/image-reflector-controller
  licence: Apache-2.0
  releases: [v1.2.0, v0.35.2, v0.32.0]
  files: [config/crd/bases/*]
- name: flux
  component: image-automation-controller
  repository: fluxcd/image-automation-controller
  licence: Apache-2.0
  releases: [v1.2.1, v0.41.2, v0.38.0]
  files: [config/crd/bases/*]
- name: flux
  component: source-watcher
  repository: fluxcd/source-watcher
  licence: Apache-2.0
  releases: [v2.2.1]
  files: [config/crd/bases/*]
- name: flagger
  repository: fluxcd/flagger
  licence: Apache-2.0
  releases: [v1.44.0, v1.41.0, v1.38.0]
  files: [artifacts/flagger/crd.yaml]
- name: tofu-controller
  repository: flux-iac/tofu-controller
  licence: Apache-2.0
  releases: [v0.16.5, v0.15.1]
  files: [config/crd/bases/infra.*]
- name: argo-cd
  repository: argoproj/argo-cd
  licence: Apache-2.0
  releases: [v3.5.1, v3.0.12, v2.11.7]
  files: [manifests/crds/*-crd.yaml]
- name: argocd-image-updater
  repository: argoproj-labs/argocd-image-updater
  licence: Apache-2.0
  releases: [v1.3.0]
  files: [config/crd/bases/*]
- name: argo-rollouts
  repository: argoproj/argo-rollouts
  licence: Apache-2.0
  releases: [v1.9.1, v1.8.3, v1.7.1]
  files: [manifests/crds/*-crd.yaml]
- name: argo-workflows
  repository: argoproj/argo-workflows
  licence: Apache-2.0
  releases: [v4.1.2]
  files: [manifests/base/crds/full/*workflows.yaml, manifests/base/crds/full/*templates.yaml]
  onlyWarnsBecause: it can be installed with CRDs that check nothing
- name: cluster-api
  repository: kubernetes-sigs/cluster-api
  licence: Apache-2.0
  releases: [v1.14.0, v1.10.4, v1.7.4]
  files: [config/crd/bases/*, core/config/crd/bases/*, "*/kubeadm/config/crd/bases/*"]
  mutatingWebhook: true
  packHasDefaults: true
  dropsNulls: {MachineDeployment: [v1beta1]}
- name: capz
  repository: kubernetes-sigs/cluster-api-provider-azure
  licence: Apache-2.0
  releases: [v1.26.0, v1.20.2, v1.16.0]
  frozen:
    - AzureManagedControlPlane
    - AzureManagedControlPlaneTemplate
    - AzureManagedMachinePool
    - AzureManagedMachinePoolTemplate
  files: [config/crd/bases/*]
  mutatingWebhook: true
  packHasDefaults: true
- name: capa
  repository: kubernetes-sigs/cluster-api-provider-aws
  licence: Apache-2.0
  releases: [v2.11.1, v2.8.4, v2.6.1]
  files: [config/crd/bases/*]
  mutatingWebhook: true
  packHasDefaults: true
- name: capg
  repository: kubernetes-sigs/cluster-api-provider-gcp
  licence: Apache-2.0
  releases: [v1.12.0, v1.10.0, v1.7.0]
  files: [config/crd/bases/*]
  mutatingWebhook: true
  packHasDefaults: true
- name: capo
  repository: kubernetes-sigs/cluster-api-provider-openstack
  licence: Apache-2.0
  releases: [v0.14.7, v0.12.4]
  files: [config/crd/bases/*]
  mutatingWebhook: true
- name: cluster-api-operator
  repository: kubernetes-sigs/cluster-api-operator
  licence: Apache-2.0
  releases: [v0.28.0, v0.22.0, v0.12.0]
  files: [config/crd/bases/*]
  mutatingWebhook: true
- name: actions-runner-controller
  repository: actions/actions-runner-controller
  licence: Apache-2.0
  releases: [gha-runner-scale-set-0.14.2, gha-runner-scale-set-0.12.1, gha-runner-scale-set-0.9.3]
  files: [config/crd/bases/actions.github.com_autoscalingrunnersets.yaml]
- name: aws-load-balancer-controller
  repository: kubernetes-sigs/aws-load-balancer-controller
  licence: Apache-2.0
  releases: [v3.5.0, v2.13.4, v2.8.1]
  files: [config/crd/bases/*, config/crd/gateway/gateway.k8s.aws_*]
  mutatingWebhook: true
- name: barman-cloud
  repository: cloudnative-pg/plugin-barman-cloud
  licence: Apache-2.0
  releases: [v0.14.0, v0.5.0]
  files: [config/crd/bases/*]
- name: calico
  repository: projectcalico/calico
  licence: Apache-2.0
  releases: [v3.32.1, v3.30.2, v3.28.1]
  files: [libcalico-go/config/crd/*, api/config/crd/*]
  mutatingWebhook: true  # Its own API server fills in defaults.
- name: cass-operator
  repository: k8ssandra/cass-operator
  licence: Apache-2.0
  releases: [v1.32.0, v1.26.0, v1.22.0]
  opened: {CassandraDatacenter: [spec.config, spec.podTemplateSpec]}
  files: [config/crd/bases/*]
- name: ceph-csi-operator
  repository: ceph/ceph-csi-operator
  licence: Apache-2.0
  releases: [v1.0.4, v0.3.1]
  files: [config/crd/bases/*]
- name: cert-manager
  repository: cert-manager/cert-manager
  licence: Apache-2.0
  releases: [v1.21.1]
  files: [deploy/crds/*cert-manager.io_*]
- name: cloudnative-pg
  repository: cloudnative-pg/cloudnative-pg
  licence: Apache-2.0
  releases: [v1.30.0, v1.26.1, v1.23.3]
  files: [config/crd/bases/*]
  mutatingWebhook: true
- name: contour
  repository: projectcontour/contour
  licence: Apache-2.0
  releases: [v1.33.6, v1.32.0]
  files: [examples/contour/01-crds.yaml]
- name: crossplane
  repository: crossplane/crossplane
  licence: Apache-2.0
  releases: [v2.3.4, v1.20.0, v1.16.0]
  files: [cluster/crds/*]
- name: crunchy-postgres
  repository: CrunchyData/postgres-operator
  licence: Apache-2.0
  releases: [v6.0.3]
  files: [config/crd/bases/*]
- name: csi-addons
  repository: csi-addons/kubernetes-csi-addons
  licence: Apache-2.0
  releases: [v0.14.0, v0.12.0]
  files: [config/crd/bases/*]
- name: csi-snapshotter
  repository: kubernetes-csi/external-snapshotter
  licence: Apache-2.0
  releases: [v8.6.0, v8.3.0, v8.0.1]
  files: [client/config/crd/*_*]
- name: dragonfly
  repository: dragonflydb/dragonfly-operator
  licence: Apache-2.0
  releases: [v1.6.1, v1.1.11, v1.1.6]
  files: [config/crd/bases/*]
- name: envoy-gateway
  repository: envoyproxy/gateway
  licence: Apache-2.0
  releases: [v1.9.0, v1.4.2, v1.1.0]
  files: [charts/gateway-helm/*crds/generated/*]
- name: external-dns
  repository: kubernetes-sigs/external-dns
  licence: Apache-2.0
  releases: [v0.22.0, v0.18.0]
  files: [config/crd/standard/dnsendpoint*]
- name: external-secrets
  repository: external-secrets/external-secrets
  licence: Apache-2.0
  releases: [v2.9.0, v0.18.2, v0.9.20]
  files: [config/crds/bases/*_*]
- name: gateway-api
  repository: kubernetes-sigs/gateway-api
  licence: Apache-2.0
  releases: [v1.6.1, v1.3.0, v1.1.0]
  files: [config/crd/experimental/gateway.*]
- name: grafana-operator
  repository: grafana/grafana-operator
  licence: Apache-2.0
  releases: [v5.24.0, v5.18.0, v5.11.0]
  files: [config/crd/bases/*]
- name: istio
  repository: istio/api
  licence: Apache-2.0
  releases: [v1.30.3, v1.26.3, v1.22.3]
  files: [kubernetes/customresourcedefinitions.gen.yaml]
- name: jobset
  repository: kubernetes-sigs/jobset
  licence: Apache-2.0
  releases: [v0.12.0, v0.8.2, v0.5.2]
  files: [config/components/crd/bases/*]
  mutatingWebhook: true
- name: k3s-helm-controller
  repository: k3s-io/helm-controller
  licence: Apache-2.0
  releases: [v0.17.7]
  files: [pkg/crds/yaml/generated/*]
- name: k8up
  repository: k8up-io/k8up
  licence: Apache-2.0
  releases: [v2.15.0, v2.12.0, v2.11.1]
  files: [config/crd/apiextensions.k8s.io/v1/*]
- name: karpenter
  repository: kubernetes-sigs/karpenter
  licence: Apache-2.0
  releases: [v1.14.1, v1.6.1, v0.37.0]
  files: [pkg/apis/crds/karpenter.sh_*]
- name: karpenter-aws
  repository: aws/karpenter-provider-aws
  licence: Apache-2.0
  releases: [v1.14.1, v1.6.1, v0.37.0]
  files: [pkg/apis/crds/karpenter.k8s.aws_*]
- name: karpenter-azure
  repository: Azure/karpenter-provider-azure
  licence: Apache-2.0
  releases: [v1.14.2, v1.6.1]
  files: [pkg/apis/crds/karpenter.azure.com_*]
- name: keda
  repository: kedacore/keda
  licence: Apache-2.0
  releases: [v2.20.2, v2.17.2, v2.14.1]
  opened: {ScaledJob: [spec.jobTargetRef.template.metadata]}
  files: [config/crd/bases/*]
- name: knative-serving
  repository: knative/serving
  licence: Apache-2.0
  releases: [knative-v1.23.0, knative-v1.19.0, knative-v1.15.0]
  files:
    - config/core/300-resources/configuration.yaml
    - config/core/300-resources/domain-mapping.yaml
    - config/core/300-resources/route.yaml
    - config/core/300-resources/service.yaml
  mutatingWebhook: true
- name: kong
  repository: Kong/kubernetes-configuration
  licence: MIT
  releases: [v2.0.1, v1.5.2]
  files:
    - config/crd/ingress-controller/*
    - config/crd/gateway-operator/configuration.konghq.com_kongconsumer*
    - config/crd/gateway-operator/configuration.konghq.com_kongplugins.yaml
- name: kro
  repository: kubernetes-sigs/kro
  licence: Apache-2.0
  releases: [v0.9.3, v0.4.0]
  files: [helm/crds/*]
- name: kubeflow-trainer
  repository: kubeflow/trainer
  licence: Apache-2.0
  releases: [v2.3.0, v2.0.0]
  files: [manifests/base/crds/trainer.*]
  mutatingWebhook: true
- name: kuberay
  repository: ray-project/kuberay
  licence: Apache-2.0
  releases: [v1.7.0, v1.4.2, v1.1.1]
  files: [ray-operator/config/crd/bases/*]
  mutatingWebhook: true
- name: kueue
  repository: kubernetes-sigs/kueue
  licence: Apache-2.0
  releases: [v0.19.2, v0.13.0, v0.8.0]
  files: [config/components/crd/bases/*]
  mutatingWebhook: true
- name: kyverno
  repository: kyverno/kyverno
  licence: Apache-2.0
  releases: [v1.19.0, v1.15.0, v1.12.5]
  files: [config/crds/kyverno/*, config/crds/policies.kyverno.io/*]
- name: longhorn
  repository: longhorn/longhorn
  licence: Apache-2.0
  releases: [v1.12.1, v1.9.1, v1.6.2]
  files: [deploy/longhorn.yaml]
  mutatingWebhook: true
- name: mariadb-operator
  repository: mariadb-operator/mariadb-operator
  licence: MIT
  releases: [v26.6.0, v25.8.2, v0.0.29]
  files: [config/crd/bases/*]
  mutatingWebhook: true
- name: metallb
  repository: metallb/metallb
  licence: Apache-2.0
  releases: [v0.16.1, v0.15.2, v0.14.8]
  files: [config/crd/bases/*]
- name: multus
  repository: k8snetworkplumbingwg/multus-cni
  licence: Apache-2.0
  releases: [v4.3.0, v4.2.2, v4.0.2]
  files: [deployments/multus-daemonset.yml]
- name: nginx-gateway-fabric
  repository: nginx/nginx-gateway-fabric
  licence: Apache-2.0
  releases: [v2.6.7, v2.0.2, v1.3.0]
  files: [config/crd/bases/*]
- name: node-feature-discovery
  repository: kubernetes-sigs/node-feature-discovery
  licence: Apache-2.0
  releases: [v0.19.0, v0.17.3, v0.16.3]
  files: [deployment/base/nfd-crds/nfd-api-crds.yaml]
- name: olm
  component: api
  repository: operator-framework/api
  licence: Apache-2.0
  releases: [v0.45.0, v0.33.0]
  files: [crds/*_catalogsources.yaml, crds/*_operatorgroups.yaml, crds/*_subscriptions.yaml]
- name: olm
  component: operator-controller
  repository: operator-framework/operator-controller
  licence: Apache-2.0
  releases: [v1.11.0]
  files: [helm/olmv1/base/*/experimental/*_clustercatalogs.yaml, helm/olmv1/base/*/experimental/*_clusterextensions.yaml]
- name: onepassword
  repository: 1Password/onepassword-operator
  licence: MIT
  releases: [v1.12.0, v1.9.1, v1.8.1]
  files: [config/crd/bases/*]
- name: opentelemetry-operator
  repository: open-telemetry/opentelemetry-operator
  licence: Apache-2.0
  releases: [v0.158.0, v0.129.1, v0.105.0]
  files: [config/crd/bases/*]
  mutatingWebhook: true
- name: prometheus-operator
  repository: prometheus-operator/prometheus-operator
  licence: Apache-2.0
  releases: [v0.93.0, v0.84.0, v0.75.2]
  files: [example/prometheus-operator-crd/*]
  coerced:
    PrometheusRule: ["spec.groups[*].rules[*].labels[*]", "spec.groups[*].rules[*].annotations[*]"]
- name: rabbitmq
  component: cluster-operator
  repository: rabbitmq/cluster-operator
  licence: MPL-2.0
  releases: [v2.22.3, v2.16.0, v2.9.0]
  files: [config/crd/bases/*]
  mutatingWebhook: true
- name: rabbitmq
  component: messaging-topology-operator
  repository: rabbitmq/messaging-topology-operator
  licence: MPL-2.0
  releases: [v1.20.1, v1.17.3, v1.14.2]
  files: [config/crd/bases/*]
- name: rook
  repository: rook/rook
  licence: Apache-2.0
  releases: [v1.20.6, v1.17.7, v1.14.9]
  files: [deploy/examples/crds.yaml]
- name: sail-operator
  repository: istio-ecosystem/sail-operator
  licence: Apache-2.0
  releases: [1.30.3, 1.26.2]
  files: [chart/crds/sailoperator.io_*]
- name: scylla-operator
  repository: scylladb/scylla-operator
  licence: Apache-2.0
  releases: [v1.21.1, v1.17.1, v1.13.0]
  files: [pkg/api/scylla/*/scylla.scylladb.com_*]
  mutatingWebhook: true
- name: sealed-secrets
  repository: bitnami-labs/sealed-secrets
  licence: Apache-2.0
  releases: [v0.36.6, v0.30.0, v0.27.1]
  files: [helm/sealed-secrets/crds/*]
- name: secrets-store-csi
  repository: kubernetes-sigs/secrets-store-csi-driver
  licence: Apache-2.0
  releases: [v1.6.0, v1.5.3, v1.4.4]
  files: [config/crd/bases/*]
- name: strimzi
  repository: strimzi/strimzi-kafka-operator
  licence: Apache-2.0
  releases: [1.2.0, 0.47.0, 0.42.0]
  files: [install/cluster-operator/*-Crd-*]
- name: system-upgrade-controller
  repository: rancher/system-upgrade-controller
  licence: Apache-2.0
  releases: [v0.20.1, v0.16.0]
  files: [pkg/crds/yaml/generated/*]
- name: tailscale
  repository: tailscale/tailscale
  licence: BSD-3-Clause
  releases: [v1.102.3, v1.86.2, v1.70.0]
  files: [cmd/k8s-operator/deploy/crds/*]
- name: tekton
  repository: tektoncd/pipeline
  licence: Apache-2.0
  releases: [v1.15.0, v1.3.0, v0.62.1]
  files: [config/300-crds/*]
  mutatingWebhook: true
- name: traefik
  component: chart
  repository: traefik/traefik-helm-chart
  licence: Apache-2.0
  releases: [v41.3.0, v37.0.0, v30.0.2]
  files: [traefik/crds/traefik.io_*, traefik/crds/traefik.containo.us_*]
- name: trust-manager
  repository: cert-manager/trust-manager
  licence: Apache-2.0
  releases: [v0.24.0, v0.18.0]
  files: [deploy/crds/trust.*]
- name: velero
  repository: vmware-tanzu/velero
  licence: Apache-2.0
  releases: [v1.18.1, v1.16.2, v1.14.0]
  files: [config/crd/v*/bases/*]
- name: vertical-pod-autoscaler
  repository: kubernetes/autoscaler
  licence: Apache-2.0
  releases: [vertical-pod-autoscaler-1.7.1, vertical-pod-autoscaler-1.4.1, vertical-pod-autoscaler-1.1.2]
  files: [vertical-pod-autoscaler/deploy/vpa-v1-crd-gen.yaml]
- name: victoria-metrics
  repository: VictoriaMetrics/operator
  licence: Apache-2.0
  releases: [v0.74.1]
  files: [config/crd/overlay/crd.descriptionless.yaml]
  mutatingWebhook: true
- name: zalando-postgres
  repository: zalando/postgres-operator
  licence: MIT
  releases: [v2.0.1, v1.14.0, v1.12.2]
  files: [charts/postgres-operator/crds/*]

# These are read from another project's JSON schemas. Flux Operator and VolSync are under the AGPL, so their own
# CRDs are not read. Cilium's are still to be imported from its own repository.
- name: flux-operator
  version: 0.55.0
  repository: fluxcd/flux-schema
  licence: Apache-2.0
  releases: [v0.11.0]
  files: [catalog/latest/fluxcd.controlplane.io/*.json]
  scopes: {Namespaced: [FluxInstance, ResourceSet, ResourceSetInputProvider]}
- name: volsync
  version: of 2025-04
  repository: datreeio/CRDs-catalog
  licence: MIT
  releases: [7b1e26ef]
  files: [volsync.backube/*.json]
  scopes: {Namespaced: [ReplicationDestination, ReplicationSource]}
- name: cilium
  version: 1.18.2 or earlier
  repository: datreeio/CRDs-catalog
  licence: MIT
  releases: [7b1e26ef, f0c72852]
  files: [cilium.io/*.json]
  scopes:
    Namespaced: [CiliumEnvoyConfig, CiliumLocalRedirectPolicy, CiliumNetworkPolicy, CiliumNodeConfig]
    Cluster:
      - CiliumBGPAdvertisement
      - CiliumBGPClusterConfig
      - CiliumBGPNodeConfigOverride
      - CiliumBGPPeerConfig
      - CiliumBGPPeeringPolicy
      - CiliumCIDRGroup
      - CiliumClusterwideEnvoyConfig
      - CiliumClusterwideNetworkPolicy
      - CiliumEgressGatewayPolicy
      - CiliumL2AnnouncementPolicy
      - CiliumLoadBalancerIPPool
      - CiliumPodIPPool
  # These were read in the CRD at commit 12182b3b of cilium/cilium, which is under Apache-2.0.
  fields:
    CiliumLocalRedirectPolicy: {skipRedirectFromBackend: {type: boolean, default: false}}
  locks:
    CiliumLocalRedirectPolicy:
      - path: spec.redirectBackend
      - path: spec.redirectFrontend
      - path: spec.skipRedirectFromBackend
