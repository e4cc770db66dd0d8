# The CEL of locks that is the same for every policy. locks.py fills in each $name, and explains `c` and `n`.

# For each value of `rule`:
#   possible: a first filter on the bare values, so that what is plainly allowed is never too large to compare
#   at_place: what is refused at the place `c`: 'nothing', the 'whole' change, its 'leaves', or 'unknown'
#   at_leaf:  the same at each leaf `n` that `at_place` refuses. It decides in the end, and by default is 'whole'.
rules:
  immutable:
    at_place: "'leaves'"
  setOnce:
    possible: c.old != null
    at_place: "(c.was == null ? 'nothing' : 'leaves')"
  noRemove:
    possible: (c.old != null && (c.new == null || c.new == []$or_emptied))
    at_place: "(c.now == null ? 'whole' : 'nothing')"
  unsetOnly:
    possible: c.new != null
    at_place: "(c.now == null ? 'nothing' : 'leaves')"
  fixedIfBoth:
    possible: (c.old != null && c.new != null)
    at_place: "((c.was == null || c.now == null) ? 'nothing' : 'leaves')"
  oneWay:
    at_place: "($refused ? 'whole' : 'nothing')"
  noDecrease:
    possible: c.old != null
    at_place: |
      ((c.was == null || c.now == null) ? 'whole' :
      ((type(c.old) == map && type(c.new) == map) ? 'leaves' : 'whole'))
    at_leaf: |
      (n.was == null ? 'nothing' :
      (n.now == null ? 'whole' :
      (($had && $has) ? ($is_lower ? 'whole' : 'nothing') : $unordered)))
  appendOnly:
    possible: c.old != null
    at_place: |
      ((c.was == null || (c.now == null && c.old in [dyn([]), dyn({})])) ? 'nothing' :
      (c.now == null ? 'whole' :
      ((type(c.old) == map && type(c.new) == map) ? 'leaves' :
      ((type(c.old) == list && type(c.new) == list) ? ($kept ? 'nothing' : 'whole') : 'unknown'))))
    at_leaf: "(n.path == c.path || c.old[?n.path[size(c.path)]].orValue(null) != null ? 'whole' : 'nothing')"

# Replaces each node that is judged by its leaves with those of its members that differ.
one level down: |
  dyn($nodes.transformMapEntry(key, n,
    ((n.outcome == 'leaves' && type(n.old) == type(n.new) &&
      (type(n.old) == map || (n.place.lock.ordered && type(n.old) == list && size(n.old) == size(n.new))))
    ? [dyn(n.now == null ? dyn({}) : n.now)].map(now,
      [dyn(n.was == null ? dyn({}) : n.was)].map(was,
      dyn((was.filter(k, was[k] != now[?k].orValue(null)) + now.filter(k, !(k in was))).transformMapEntry(i, k,
        dyn({key + '%s'.format([[k]]): dyn({'place': dyn(n.place),
          'outcome': dyn(n.outcome),
          'path': dyn(n.path + [k]),
          'old': dyn(n.old[?k].orValue(null)),
          'new': dyn(n.new[?k].orValue(null)),
          'was': dyn(was[?k].orValue(null)),
          'now': dyn(now[?k].orValue(null))})}))))[0])[0]
    : dyn({key: n}))))

# The finding for the node `n`. It does not ask to replace where `ValueComparison.is_malformed` would hold.
breach: |
  dyn({'about': dyn(n.place.lock.about),
    'path': dyn(n.path),
    'says': dyn(n.place.lock.says.join((n.was == null ? 'set' : (n.now == null ? 'unset' : 'changed')))),
    'replaces': dyn(n.place.lock.replaces && !(n.was != null && n.now != null &&
      ((type(n.old) == map) != (type(n.new) == map) || (type(n.old) == list) != (type(n.new) == list) ||
      ((!(type(n.old) in [dyn(list), dyn(map)]) && type(n.was) == list && size(n.was) == 1) &&
      !(!(type(n.new) in [dyn(list), dyn(map)]) && type(n.now) == list && size(n.now) == 1))))),
    'values': dyn(n.place.lock.shown ? dyn([dyn(n.old), dyn(n.new)]) : dyn([]))})
