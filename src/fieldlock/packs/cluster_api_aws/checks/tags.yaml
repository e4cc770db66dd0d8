# The tags that a user adds to AWS resources.
- {name: tag-count, path: spec, each: size(self) <= 50, message: can have at most 50 tags}
- name: tag-keys
  path: spec
  each: self.all(key, key.matches(r'^[-\w\s.:=+@/]{1,128}$') && !key.startsWith('aws:'))
  message: "a key must be 1 to 128 letters, digits, spaces and _ . : / = + - @, and cannot start with aws:"
- name: tag-values
  path: spec[*]
  each: self.matches(r'^[-\w\s.:=+@/]{0,256}$')
  message: "must be at most 256 letters, digits, spaces and _ . : / = + - @"
