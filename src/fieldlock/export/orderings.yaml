# The values of `compare` that have an order, in CEL. `@` stands for the value, and $NAME for one of patterns.yaml.
#
# reads:    whether a value that is no list or map is one of these
# amount:   equal exactly for equal amounts
# is_lower: of the amounts {0} and {1}
# too_long: whether the value may be one of these, but is too long for the server to read

quantity:
  reads: >-
    type(@) in [dyn(string), dyn(int), dyn(double)] && [dyn(string(@).trim())].map(text,
    type(text) == string && size(text) <= 1000 && text.matches($safe_quantity) && isQuantity(text))[0]
  amount: quantity(string(@).trim())
  is_lower: "{0}.isLessThan({1})"

duration:
  reads: type(@) == string && size(@) <= 1000 && @.matches($duration)
  amount: int(duration(@))
  is_lower: "{0} < {1}"
  too_long: type(@) == string && size(@) <= 1000 && @.matches($duration) && !@.matches($safe_duration)

semver:
  reads: type(@) == string && size(@) <= 255 && @.matches($version)
  amount: "[dyn(@.find('[0-9][^+]*'))].map(core, core + ['.0.0', '.0', ''][size(core.split('.', 3)) - 1])[0]"
  is_lower: semver({0}).isLessThan(semver({1}))
  too_long: type(@) == string && @.matches('^v?[0-9]') && (size(@) > 255 || @.matches('[0-9]{20}'))
