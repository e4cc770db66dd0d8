apiVersion: fieldlock.dev/v1alpha1
kind: Policy
metadata:
  name: aso-resource-group
spec:
  description: What cannot change on an Azure resource group.
  match: {group: resources.azure.com, kind: ResourceGroup}
  hint: Revert it, or create a new resource group.
  deletionLoses: the Azure resource group and everything in it
  enforcedBy: cloud
  defaultsComplete: true
  defaults:
    - {path: spec.azureName, expression: object.metadata.name}
  fields:
    - path: spec.azureName
      enforcedBy: webhookPlain
      when: oldObject.spec.azureName != '' && (object.spec.azureName != '' || oldObject.spec.azureName != object.metadata.name)
      message: cannot be changed after creation (when it is absent, metadata.name stands for it)
      hint: Revert it. Another name in Azure is another resource, and needs another metadata.name.
    # Under `skip` nothing is sent to Azure, and only ASO's webhook can refuse an edit.
    - path: spec.location
      when: object.metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'].orValue('') != 'skip'
      rule: fixedIfBoth
      compare: [ignoreCase, ignoreSpaces]
