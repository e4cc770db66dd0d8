# The CEL that words a finding `f`, and that reads a waiver's text. messages.py and guard.py fill in each $name.

# The finding's path. A key of more than 320 characters is left out.
path: |
  f.path.transformList(i, step,
    (type(step) == int ? '[' + string(step) + ']' :
    (size(step) > 320 ? '[...]' :
    (step.matches($plain_name) ? (i == 0 ? '' : '.') + string(step) : '%s'.format([[step]]))))).join('')

# Its old and new value, each cut to 120 characters, or the one value if they are equal.
values: |
  [dyn(f.values.map(v,
    (v == null ? '(absent)' :
    (type(v) == double ? string(v) :
    [dyn('%s'.format([[v]]))].map(text,
      (size(text) <= 122 ? text.substring(1, size(text) - 1) :
      (size(text) > 4096 ? '(large)' : text.substring(1, 118) + '...')))[0]))))].map(shown,
  (f.values.all(v, v == null) ? '' :
  (f.values[0] == f.values[1] ? shown[0] + ', ' : shown[0] + ' -> ' + shown[1] + ', ')))[0]

# The distinct texts in order. The server goes through a map in random order, and has no function to sort.
sorted set: |
  [dyn($texts)].map(texts,
  [dyn(texts.transformList(i, text, texts.indexOf(text) == i, text))].map(distinct,
  [dyn(distinct.map(text, size(distinct.filter(other, other < text))))].map(ranks,
    dyn(distinct.transformList(i, text, distinct[ranks.indexOf(i)])))[0])[0])[0]

# The server drops a message of more than 5,120 bytes, and a character may take four.
one line: |
  [dyn(string($text).findAll('[^\\x00-\\x1f\\x7f-\\x9f\\x{2028}\\x{2029}]+').join(' '))].map(line,
    dyn(size(bytes(line)) <= 5000 ? line : line.substring(0, 1250) + '...'))[0]

# One step of a waiver's path: a key, an index, or null for any item. Of JSON's escapes it reads only the two that a
# printable key needs, so a key with any other is not matched.
waived step: |
  (!step.startsWith('[') ? dyn(step) :
  (step.matches('^.[0-9]+.$') ? dyn(int(step.substring(1, size(step) - 1))) :
  (step.startsWith('[\'') ? dyn(step.substring(2, size(step) - 2)) :
  (step.startsWith('["')
    ? dyn(step.substring(2, size(step) - 2).split('\\\\').map(part, part.replace('\\"', '"')).join('\\'))
    : null))))
