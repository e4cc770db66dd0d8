# The spec of a KubeadmConfig, which a KubeadmControlPlane holds too.
- name: file-source
  path: spec.files[*].contentFrom
  each: parent.?content.orValue('') == ''
  message: cannot be given beside content
- &secret
  name: file-secret
  path: spec.files[*].contentFrom.secret
  each: self.?name.orValue('-') != '' && self.?key.orValue('-') != ''
  message: needs a name and a key
- name: file-paths
  path: spec.files
  each: size(self.map(file, file.?path.orValue('')).distinct()) == size(self)
  message: has two files with the same path
- name: password-source
  path: spec.users[*].passwdFrom
  each: parent.?passwd.orValue('') == ''
  message: cannot be given beside passwd
- {<<: *secret, name: password-secret, path: "spec.users[*].passwdFrom.secret"}
- name: disk-layout
  path: spec.diskSetup.partitions[*].diskLayout
  each: self.map(partition, partition.?percentage.orValue(0)).sum() <= 100
  message: has percentages that come to more than 100
- name: discovery-user
  path: spec.joinConfiguration.discovery.file.kubeConfig.user
  each: "!has(self.authProvider) || !has(self.exec)"
  message: can have an authProvider or an exec, but not both

- name: ignition-format
  path: spec.ignition
  each: size(self.?containerLinuxConfig.orValue({})) == 0 || parent.?format.orValue('') == 'ignition'
  message: "needs `format: ignition`"
- name: ignition-users
  path: spec.format
  each: self != 'ignition' || !parent.?users.orValue([]).exists(user, user.?inactive.orValue(false))
  message: cannot be ignition while a user is inactive
- name: ignition-files
  path: spec.format
  each: self != 'ignition' || !parent.?files.orValue([]).exists(file, file.?encoding.orValue('').startsWith('gzip'))
  message: cannot be ignition while a file is encoded with gzip
- name: ignition-boot-commands
  path: spec.bootCommands
  each: parent.?format.orValue('') != 'ignition'
  message: "cannot be given with `format: ignition`"
- name: ignition-disks
  path: spec.diskSetup
  each: |-
    parent.?format.orValue('') != 'ignition' || (
      self.?partitions.orValue([]).all(partition, partition.?tableType.orValue('') in ['', 'gpt'])
      && self.?filesystems.orValue([]).all(fs, fs.?replaceFS.orValue('') + fs.?partition.orValue('') == ''))
  message: "with `format: ignition`, a tableType must be gpt, and a file system can have no replaceFS or partition"
