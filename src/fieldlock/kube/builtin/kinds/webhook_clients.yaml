# How the server reaches a webhook or an aggregated API.
types:
  WebhookClientConfig:
    formats: {url: admission.WEBHOOK_URL}
    checks: [exactlyOne: [url, service]]
  ServiceReference:
    formats: {port: PORT, path: admission.SERVICE_PATH}
    checks: [required: [name, namespace]]
