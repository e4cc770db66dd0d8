apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: target-group-binding
spec:
  description: What cannot change on a TargetGroupBinding. It holds no state, so re-creating it is the remedy.
  match: {group: elbv2.k8s.aws, kind: TargetGroupBinding}
  onChange: replace
  enforcedBy: webhook403
  hint: Delete and re-create the binding. Its targets are deregistered in between.
  params:
    # The VPC that the controller runs in. While this is empty, what depends on it is a warning.
    controllerVPC: ""
  related:
    peers:
      group: elbv2.k8s.aws
      kind: TargetGroupBinding
      allNamespaces: true
      where: {spec.targetGroupARN: object.spec.targetGroupARN}
  # The controller fills in fields on create only, and no check of a new binding needs them.
  defaultsComplete: true

  fields:
    - path: spec.targetGroupARN
      compare: emptyIsAbsent
      filled: {by: AWS}
      when: object.spec.?targetGroupARN.orValue('') != '' || object.spec.?targetGroupName.orValue('') == ''
    - path: spec.targetType
      enum: [instance, ip]
      filled: {by: AWS}
    # v1alpha1 lacks the newer fields: the server prunes them from both sides.
    - path: spec.ipAddressType
      versions: [v1beta1]
      enum: [ipv4, ipv6]
      hint: This follows the target group. Keep it, or re-create the binding for another group.
      filled: {by: AWS}
      when: "!stored || has(oldObject.spec.ipAddressType) || object.spec.ipAddressType != 'ipv4'"
    - path: spec.vpcID
      versions: [v1beta1]
      compare: emptyIsAbsent
      hint: This follows the target group. Keep it, or re-create the binding for another group.
      filled: {by: AWS}
      when: |-
        !stored || oldObject.spec.?vpcID.orValue('') != ''
        || (params.controllerVPC != '' && object.spec.vpcID != params.controllerVPC)
    - path: spec.targetGroupProtocol
      versions: [v1beta1]
      rule: mutable
      enum: [HTTP, HTTPS, TCP, TLS, UDP, TCP_UDP, QUIC, TCP_QUIC]

  checks:
    - name: names-a-target-group
      path: spec.targetGroupARN
      expression: object.?spec.?targetGroupARN.orValue('') != '' || object.?spec.?targetGroupName.orValue('') != ''
      message: either targetGroupARN or targetGroupName is needed
    - name: names-a-service
      path: spec.serviceRef
      expression: object.?spec.?serviceRef.?name.hasValue() && object.?spec.?serviceRef.?port.hasValue()
      message: needs a name and a port
    - name: has-a-target-type
      path: spec.targetType
      onChange: reject
      expression: "!stored || has(oldObject.spec.targetType) || has(object.spec.targetType)"
      message: a stored binding that has no target type cannot be updated
      hint: Give the target type, and re-create the binding.
    - name: stored-without-arn
      path: spec.targetGroupARN
      when: stored && oldObject.spec.?targetGroupARN.orValue('') == ''
      expression: |-
        object.spec.?targetGroupARN.orValue('') != '' || object.spec.?targetGroupName.orValue('') == ''
        || object.spec == oldObject.spec
      message: the stored binding has none, so the ARN that targetGroupName resolves to counts as a change
    - name: no-node-selector-for-ip
      path: spec.nodeSelector
      versions: [v1beta1]
      expression: object.spec.?targetType.orValue('') != 'ip' || !has(object.spec.nodeSelector)
      message: cannot be used with the target type ip
      hint: Remove the node selector, or use the target type instance.
    - name: no-role-for-instance
      path: spec.iamRoleArnToAssume
      expression: object.spec.?targetType.orValue('') != 'instance' || object.spec.?iamRoleArnToAssume.orValue('') == ''
      message: cannot be used with the target type instance
      hint: Remove the role, or use the target type ip.
    - name: shared-target-group
      path: spec.multiClusterTargetGroup
      when: object.spec.?targetGroupARN.orValue('') != ''
      expression: |-
        size(related.peers) == 0 || (object.spec.?multiClusterTargetGroup.orValue(false)
        && related.peers.all(peer, peer.spec.?multiClusterTargetGroup.orValue(false)))
      message: must be true on every binding of a target group that has several
      messageExpression: |-
        'must be true on every binding of a shared target group, and this one is shared with '
        + related.peers[0].metadata.?namespace.orValue('') + '/' + related.peers[0].metadata.name
      hint: Set it on all of them, or bind another target group.
    # An enum also admits a list of its values.
    - name: one-target-type
      path: spec.targetType
      operations: [create]
      expression: type(object.spec.?targetType.orValue('')) == string
      message: must be a string
    - name: one-address-type
      path: spec.ipAddressType
      versions: [v1beta1]
      operations: [create]
      expression: type(object.spec.?ipAddressType.orValue('')) == string
      message: must be a string
    - name: vpc-id-format
      path: spec.vpcID
      versions: [v1beta1]
      operations: [create]
      when: object.spec.?vpcID.orValue('') != ''
      expression: object.spec.vpcID.matches('^vpc-([0-9a-f]{8}|[0-9a-f]{17}|[0-9a-f]{32})$')
      message: must be vpc- and then 8, 17 or 32 hexadecimal digits in lower case
    - name: no-quic-for-instance
      path: spec.targetGroupProtocol
      versions: [v1beta1]
      operations: [create]
      expression: |-
        object.spec.?targetType.orValue('') != 'instance'
        || !(object.spec.?targetGroupProtocol.orValue('') in ['QUIC', 'TCP_QUIC'])
      message: QUIC cannot be used with the target type instance

    # The controller checked the old values against the target group, and checks the new ones on a create.
    - name: vpc-of-the-target-group
      path: spec.vpcID
      versions: [v1beta1]
      onChange: invalid
      when: &same-target-group |-
        object.spec.?targetGroupARN.orValue('') != '' && oldObject.spec.?targetGroupARN.orValue('') != ''
        ? object.spec.targetGroupARN == oldObject.spec.targetGroupARN
        : object.spec.?targetGroupName.orValue('') == oldObject.spec.?targetGroupName.orValue('')
      expression: |-
        oldObject.spec.?vpcID.orValue('') == '' || object.spec.?vpcID.orValue('') == ''
        || object.spec.vpcID == oldObject.spec.vpcID
      message: the target group is the same and is in the old VPC, so the controller would not create this binding either
      hint: Revert it, or give the targetGroupARN of a group in that VPC.
    - name: address-type-of-the-target-group
      path: spec.ipAddressType
      versions: [v1beta1]
      onChange: invalid
      when: *same-target-group
      expression: |-
        oldObject.spec.?ipAddressType.orValue('') == '' || object.spec.?ipAddressType.orValue('') == ''
        || object.spec.ipAddressType == oldObject.spec.ipAddressType
      message: the target group is the same and has the old type, so the controller would not create this binding either
      hint: Revert it, or give the targetGroupARN of a group with that address type.
    - name: type-of-the-target-group
      path: spec.targetType
      severity: warning
      when: *same-target-group
      expression: |-
        oldObject.spec.?targetType.orValue('') == '' || object.spec.?targetType.orValue('') == ''
        || object.spec.targetType == oldObject.spec.targetType
      message: the target group is the same and its type is fixed, so only one of these two types can register targets
      hint: Unless the old type was a mistake, give the targetGroupARN of a group of the new type.

    # The controller fills in an empty vpcID on create, and the applier still owns the field.
    - name: empty-vpc-id
      path: spec.vpcID
      versions: [v1beta1]
      when: "!stored && oldObject.spec.?vpcID.orValue('') == ''"
      expression: |-
        object.spec.?vpcID.orValue('') != '' || !(has(object.spec.vpcID) || has(oldObject.spec.vpcID))
      message: this apply unsets the VPC that AWS filled in, which cannot change
      hint: Write the target group's VPC ID. Leaving the field out also works, unless it was ever applied empty.
    - name: empty-vpc-id-on-create
      path: spec.vpcID
      versions: [v1beta1]
      severity: warning
      operations: [create]
      expression: "!has(object.spec.vpcID) || object.spec.vpcID != ''"
      message: AWS fills this in on create, so every later apply unsets it and is refused
      hint: Leave the field out, or write the target group's VPC ID.

    # What only AWS or the controller knows.
    - name: arn-replaced-by-name
      path: spec.targetGroupARN
      severity: warning
      expression: |-
        oldObject.spec.?targetGroupARN.orValue('') == '' || object.spec.?targetGroupARN.orValue('') != ''
        || object.spec.?targetGroupName.orValue('') == ''
      message: "cannot be judged: it can be removed only if AWS resolves targetGroupName to the same ARN"
      hint: Keep the ARN. A binding that is stored without one refuses later updates.
    - name: name-has-no-effect
      path: spec.targetGroupName
      severity: warning
      when: object.spec.?targetGroupARN.orValue('') == oldObject.spec.?targetGroupARN.orValue('')
      expression: |-
        oldObject.spec.?targetGroupName.orValue('') == '' || object.spec.?targetGroupName.orValue('') == ''
        || object.spec.targetGroupName == oldObject.spec.targetGroupName
      message: the change is accepted but has no effect, since the binding keeps the ARN that it was created with
      hint: To bind another target group, give its targetGroupARN.
    - name: vpc-id-set-late
      path: spec.vpcID
      versions: [v1beta1]
      severity: warning
      when: stored && params.controllerVPC == ''
      expression: oldObject.spec.?vpcID.orValue('') != '' || object.spec.?vpcID.orValue('') == ''
      message: "cannot be judged: it can be set only to the VPC that the controller runs in"
      hint: Give that VPC as the parameter controllerVPC of the policy target-group-binding.
    - name: node-selector-needs-instance
      path: spec.nodeSelector
      versions: [v1beta1]
      severity: warning
      expression: has(object.spec.targetType) || !has(object.spec.nodeSelector)
      message: "cannot be judged: it is refused if the target group's type, which AWS fills in, is ip"
      hint: Write the targetType in the manifest.
    - name: role-needs-ip
      path: spec.iamRoleArnToAssume
      severity: warning
      expression: has(object.spec.targetType) || object.spec.?iamRoleArnToAssume.orValue('') == ''
      message: "cannot be judged: it is refused if the target group's type, which AWS fills in, is instance"
      hint: Write the targetType in the manifest.
