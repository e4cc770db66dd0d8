# A label selector.
- name: selector-labels
  path: spec.matchLabels
  each: |-
    self.all(key, !format.labelValue().validate(self[key]).hasValue() && !format.qualifiedName().validate(key).hasValue())
  message: has a key or a value that no label can have
- name: selector-expressions
  path: spec.matchExpressions[*]
  each: |-
    self.?operator.orValue('') in (size(self.?values.orValue([])) > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist'])
    && !format.qualifiedName().validate(self.?key.orValue('')).hasValue()
    && self.?values.orValue([]).all(value, !format.labelValue().validate(value).hasValue())
  message: needs a label's key, and either In or NotIn with values, or Exists or DoesNotExist without
