object:
  apiVersion: route.openshift.io/v1
  kind: Route
  spec: {host: a.example.com, to: {name: web}}
refused:
  - {spec.wildcardPolicy: Subdomain}
  - {spec.wildcardPolicy: null, old: {spec.wildcardPolicy: Subdomain}}
warned:
  - {spec.host: b.example.com}
  - {spec.subdomain: web}
accepted:
  - {spec.wildcardPolicy: None, spec.to.name: api, spec.path: /api}
  - {spec.host: null}
