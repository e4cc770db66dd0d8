# An SSH public key. The key is not parsed, but the shortest one there is takes 108 characters.
- name: ssh-key-format
  path: spec
  each: |-
    self == '' || (size(self) >= 108 && !format.byte().validate(self.replace('\n', '').replace('\r', '')).hasValue())
  message: must be an OpenSSH public key, encoded in base64
  hint: Give what `base64 -w0 KEY.pub` prints.
