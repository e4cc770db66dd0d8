apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: charts
  namespace: flux-system
spec:
  interval: 1h0m0s
  url: https://charts.example.com
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: flux-system
spec:
  chart:
    spec:
      chart: web
      reconcileStrategy: ChartVersion
      sourceRef:
        kind: HelmRepository
        name: charts
      version: 6.7.0
  interval: 1h0m0s
