# From apis/keda/v1alpha1/scaledobject_webhook.go.
# KEDA's webhooks lock no field. They refuse a second scaler for one workload, which keda.py looks for.
apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata: {name: operators-keda-scaled-object}
spec:
  match: {group: keda.sh, kind: ScaledObject}
  upstream: {name: keda, version: v2.20.2}
  enforcedBy: webhookPlain
