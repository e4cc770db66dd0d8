# The labels and annotations that a template passes on.
- name: template-labels
  path: spec.labels
  each: |-
    self.all(key, !format.qualifiedName().validate(key).hasValue() && !format.labelValue().validate(self[key]).hasValue())
  message: has a key or a value that a label cannot have
- name: template-annotations
  path: spec.annotations
  each: self.all(key, !format.qualifiedName().validate(key.lowerAscii()).hasValue())
  message: has a key that an annotation cannot have
