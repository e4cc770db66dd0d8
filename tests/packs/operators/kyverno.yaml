object:
  apiVersion: kyverno.io/v1
  kind: ClusterPolicy
  spec:
    rules:
      - {name: check, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {message: wrong}}
      - &rule
        name: add
        match: {any: [{resources: {kinds: [Namespace]}}]}
        context: [{name: pods, apiCall: {urlPath: /api/v1/pods}}]
        generate: {apiVersion: v1, kind: ConfigMap, name: queue, synchronize: true, data: {data: {size: "1"}}}
refused:
  - {"spec.rules[1].match.any[0].resources.names": [shop]}
  - {"spec.rules[1].exclude": {any: [{resources: {names: [shop]}}]}}
  - {"spec.rules[1].preconditions": {all: [{key: a, operator: Equals, value: b}]}, old: {"spec.rules[1].generate.synchronize": false}}
  - {"spec.rules[1].name": other}
  - {"spec.rules[1].context": null}
  - {"spec.rules[1].skipBackgroundRequests": false}
  - {"spec.rules[1].match.any[0].resources.names": [shop], "spec.rules[1].generate.synchronize": false}
  - {"spec.rules[0]": null, at: spec.rules, old: {"spec.rules[0]": {<<: *rule, name: twin}}}
warned:
  - {"spec.rules[1].generate.name": other}
  - {"spec.rules[1].generate.kind": Secret, "spec.rules[1].name": other}
  - {"spec.rules[1]": null}
accepted:
  - {"spec.rules[1].generate.data.data.size": "2", "spec.rules[1].generate.synchronize": false}
  - {"spec.rules[1].generate.generateExisting": true, "spec.rules[1].generate.orphanDownstreamOnPolicyDelete": true}
  - {"spec.rules[1].match.any[0].resources.names": [shop], old: {"spec.rules[1].generate.synchronize": null}}
  - {"spec.rules[1].skipBackgroundRequests": true, "spec.rules[1].context[0].apiCall.method": GET, "spec.rules[1].match.all": []}
  - {"spec.rules[0].match.any[0].resources.names": [web]}
  - {"spec.rules[0]": null}
  - {"spec.rules[0]": {<<: *rule, name: twin}}
loses:
  - {"spec.rules[1].generate.kind": Namespace}
  - {"spec.rules[1].generate": {synchronize: true, foreach: [{kind: PersistentVolumeClaim, data: {}}]}}
keeps:
  - {}
  - {"spec.rules[1].generate.kind": Namespace, "spec.rules[1].generate.synchronize": false}
  - {"spec.rules[1].generate.kind": Namespace, "spec.rules[1].generate.orphanDownstreamOnPolicyDelete": true}
---
object:
  apiVersion: kyverno.io/v1
  kind: Policy
  spec:
    rules:
      - name: add
        match: {any: [{resources: {kinds: [Pod]}}]}
        generate: {kind: PersistentVolumeClaim, name: data, synchronize: true, data: {}}
refused: [{"spec.rules[0].match.any[0].resources.kinds": [Job]}]
accepted: [{"spec.rules[0].generate.data": {spec: {}}}]
loses: [{}]
keeps: [{"spec.rules[0].generate.clone": {name: data}}]
