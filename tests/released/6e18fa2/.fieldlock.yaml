policies: [policies/database.yaml]
crds: [policies/crd.yaml]
exclude: ["*.sample.yaml"]
applier: flux
kubernetesVersion: "1.34"
targets:
  - {name: production, paths: [new], applier: helm, releaseName: shop, namespace: shop, kubernetesVersion: "1.33"}
allow:
  - object: Database.example.com shop/orders
    action: reject
    paths: [spec.storage]
    loses: nothing
    reason: the revert of a change that never applied
    expires: 2999-01-01
