# The name of an EC2 key pair.
- name: ssh-key-name
  path: spec
  each: self.matches('^[ -~]*$') && self.trim() == self
  message: must be printable ASCII, with no space at either end
