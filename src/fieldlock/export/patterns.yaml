# Regular expressions that the CEL in functions.yaml and orderings.yaml uses as $NAME.

# The server takes hours over a quantity with a huge exponent.
safe_quantity: '^[+-]?[0-9]*(\.[0-9]*)?([KMGTPE]i|[numkMGTPE]|[eE][+-]?0{0,5}([0-9]{1,3}|1000))?$'

duration: '^[+-]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)([nu\x{b5}\x{3bc}m]?s|m|h))+)$'
# Nine parts of at most 32 years each stay below the 292 years at which the server's durations overflow.
safe_duration: '^[+-]?(0|($h|$m|$s|$ms|$us|$ns){1,9})$'
h: '([0-9]{1,5}\.?|[0-9]{0,5}\.[0-9]{1,30})h'
m: '([0-9]{1,7}\.?|[0-9]{0,7}\.[0-9]{1,30})m'
s: '([0-9]{1,9}\.?|[0-9]{0,9}\.[0-9]{1,30})s'
ms: '([0-9]{1,12}\.?|[0-9]{0,12}\.[0-9]{1,30})ms'
us: '([0-9]{1,15}\.?|[0-9]{0,15}\.[0-9]{1,30})[u\x{b5}\x{3bc}]s'
ns: '([0-9]{1,18}\.?|[0-9]{0,18}\.[0-9]{1,30})ns'

version: '^v?$number(\.$number(\.$number(-$label(\.$label)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?)?)?$'
number: '(0|[1-9][0-9]{0,19})'
label: '(0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)'
