apiVersion: example.com/v1
kind: Database
metadata: {name: orders, namespace: shop}
spec: {region: eu-west-1, storage: 20Gi}
