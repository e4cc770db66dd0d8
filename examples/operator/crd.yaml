apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: brokers.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Broker, plural: brokers}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: boolean, jsonPath: .status.ready}
        - {name: Address, type: string, jsonPath: .status.address}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image, storage]
              properties:
                image: {type: string}
                storage: {type: string, pattern: "^[0-9]+[MGT]i$"}
                storageClass:
                  description: By default, the cluster's default class.
                  type: string
                resources:
                  description: The policy fills this in, whatever is written here.
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
