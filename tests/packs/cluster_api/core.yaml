apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: deployment}
spec:
  old:
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: demo, namespace: fleet}
    spec:
      clusterName: demo
      selector: {matchLabels: {pool: a}}
      template:
        metadata: {labels: {pool: a}}
        spec:
          clusterName: demo
          version: v1.33.2
          bootstrap: {dataSecretName: join}
          infrastructureRef: {apiGroup: example.com, kind: Template, name: a}
  cases:
    - {name: a version without its v, patch: {spec: {template: {spec: {version: 1.33.3}}}}, expect: update}
    - {name: a short version, patch: {spec: {template: {spec: {version: v1.34}}}}, expect: invalid, paths: [spec.template.spec.version]}
    - {name: no bootstrap, patch: {spec: {template: {spec: {bootstrap: null}}}}, expect: reject, paths: [spec.template.spec.bootstrap]}
    - {name: two clusters, create: {spec: {clusterName: other}}, expect: invalid, paths: [spec.clusterName]}
    - {name: labels leave the selector, patch: {spec: {template: {metadata: {labels: {pool: b}}}}}, expect: invalid, paths: [spec.template.metadata.labels]}
    - {name: an empty selector is filled in, create: {spec: {selector: {matchLabels: null}}}, expect: create}
    - {name: an expression that holds, patch: {spec: {selector: {matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}}}, expect: update}
    - {name: one that does not, patch: {spec: {selector: {matchExpressions: [{key: pool, operator: DoesNotExist}]}}}, expect: invalid}
    - {name: no surge beside the default of none unavailable, patch: {spec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}}}}, expect: invalid}
    - {name: a percentage, patch: {spec: {remediation: {maxInFlight: 20%}}}, expect: update}
    - {name: a number in quotes, patch: {spec: {remediation: {maxInFlight: "2"}}}, expect: invalid}
    - {name: a naming template, patch: {spec: {machineNaming: {template: "{{ .machineSet.name }}-{{ .random }}"}}}, expect: update}
    - {name: one with another kind's variable, patch: {spec: {machineNaming: {template: "{{ .machinePool.name }}-{{ .random }}"}}}, expect: invalid}
    - {name: the control plane's taint, patch: {spec: {template: {spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule, propagation: Always}]}}}}, expect: invalid}
    - {name: known preflight checks, patch: {metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: "All, KubeadmVersionSkew"}}}, expect: update}
    - {name: an unknown one, patch: {metadata: {annotations: {machineset.cluster.x-k8s.io/skip-preflight-checks: Some}}}, expect: invalid}
    - name: bounds that are no numbers
      patch: {metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: many}}}
      expect: invalid
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: health-check}
spec:
  old:
    apiVersion: cluster.x-k8s.io/v1beta1
    kind: MachineHealthCheck
    metadata: {name: demo, namespace: fleet}
    spec: {clusterName: demo, selector: {matchLabels: {pool: a}}}
  cases:
    - {name: another cluster, patch: {spec: {clusterName: other}}, expect: replace}
    - {name: another cluster's machines, patch: {spec: {selector: {matchLabels: {cluster.x-k8s.io/cluster-name: other}}}}, expect: invalid}
    - {name: no timeout, patch: {spec: {nodeStartupTimeout: 0s}}, expect: update}
    - {name: a short timeout, patch: {spec: {nodeStartupTimeout: 20s}}, expect: invalid}
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: control-plane}
spec:
  old:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    metadata: {name: demo, namespace: fleet}
    spec:
      replicas: 3
      version: v1.33.2
      machineTemplate: {infrastructureRef: {apiVersion: example.com/v1, kind: Template, name: a}}
      kubeadmConfigSpec:
        clusterConfiguration: {networking: {dnsDomain: cluster.local}}
        initConfiguration: {nodeRegistration: {kubeletExtraArgs: {v: "2"}}}
  cases:
    - {name: an even count, patch: {spec: {replicas: 4}}, expect: invalid, paths: [spec.replicas]}
    - {name: no machine template, patch: {spec: {machineTemplate: null}}, expect: reject}
    - {name: a downgrade, patch: {spec: {version: v1.31.0}}, expect: update}
    - {name: a candidate two versions on, patch: {spec: {version: v1.35.0-rc.1}}, expect: reject}
    - {name: scaling in one machine, patch: {spec: {replicas: 1, rolloutStrategy: {rollingUpdate: {maxSurge: 0}}}}, expect: invalid}
    - {name: a surge of two, patch: {spec: {rolloutStrategy: {rollingUpdate: {maxSurge: 2}}}}, expect: invalid}
    - {name: dropping what v1beta2 lacks, patch: {spec: {kubeadmConfigSpec: {clusterConfiguration: null}}}, expect: update}
    - {name: two files at one path, patch: {spec: {kubeadmConfigSpec: {files: [{path: /a}, {path: /a}]}}}, expect: invalid}
    - {name: ignition, patch: {spec: {kubeadmConfigSpec: {format: ignition}}}, expect: update}
    - {name: ignition with boot commands, patch: {spec: {kubeadmConfigSpec: {format: ignition, bootCommands: [sync]}}}, expect: invalid}
    - name: a CoreDNS that the migration may not know
      old: {spec: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageTag: v1.11.1}}}}}
      patch: {spec: {kubeadmConfigSpec: {clusterConfiguration: {dns: {imageTag: v1.11.2}}}}}
      expect: update
      warnings: [spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag]
    - name: moving to v1beta2
      patch:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        spec:
          machineTemplate: {infrastructureRef: null, spec: {infrastructureRef: {apiGroup: example.com, kind: Template, name: a}}}
          kubeadmConfigSpec:
            clusterConfiguration: null
            initConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: v, value: "2"}]}}
      expect: update
---
apiVersion: fieldlock.dev/v1alpha1
kind: PolicyTest
metadata: {name: control-plane-template}
spec:
  old:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlaneTemplate
    metadata: {name: demo, namespace: fleet}
    spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [sync]}}}}
  cases:
    - {name: an earlier default, patch: {spec: {template: {spec: {kubeadmConfigSpec: {format: cloud-config}}}}}, expect: update}
    - {name: a command, patch: {spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}}, expect: reject}
    - {name: its metadata, patch: {spec: {template: {metadata: {labels: {team: a}}}}}, expect: update}
    - {name: another version, patch: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1}, expect: update, warnings: [apiVersion]}
