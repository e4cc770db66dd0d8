# TargetGroupBinding, as the AWS Load Balancer Controller judges it.
admission: true
kinds:
  - group: elbv2.k8s.aws
    kind: TargetGroupBinding
    plural: targetgroupbindings
    file: binding.yaml
