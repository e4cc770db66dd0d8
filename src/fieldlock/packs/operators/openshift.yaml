# From pkg/route in library-go. OpenShift's own API server answers, with a 422.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-openshift-route}
spec:
  match: {group: route.openshift.io, kind: Route}
  upstream: {name: openshift, version: 93ac9206a}
  enforcedBy: webhook422
  defaults:
    - {path: spec.wildcardPolicy, value: None, over: empty}
  fields:
    - {path: spec.wildcardPolicy, onChange: replace, enum: [None, Subdomain]}
    # A host that is left out keeps its value.
    - &custom-host
      path: spec.host
      when: object.spec.?host.orValue('') != ''
      severity: warning
      message: can be changed only by someone who may update routes/custom-host
      hint: Give the applier that right, or delete the Route and create it again.
    - {<<: *custom-host, path: spec.subdomain, compare: emptyIsAbsent, when: null}
