# The CEL functions that can be exported: those whose every way of failing is known.
#
# A key is one or more names, with their signatures below it. A signature's value is what else must hold for the call
# not to fail. There, $0, $1 and $2 are the operands, $scan and $search the size limits in force (see limits.py), and
# any other $NAME is one of patterns.yaml.

_<_ _<=_ _>_ _>=_:
  int|double int|double -> bool:
  string string -> bool:
  bool bool -> bool:
  duration duration -> bool:

# NaN cannot be ordered, and only an infinity leads to it.
_+_:
  int int -> int: "($1 >= 0 ? $0 <= 9223372036854775807 - $1 : $0 >= (-9223372036854775807 - 1) - $1)"
  double double -> double: ($0 + $1) > -1e308 && ($0 + $1) < 1e308
  string string -> string:
  list list -> list:
_-_:
  int int -> int: "($1 >= 0 ? $0 >= (-9223372036854775807 - 1) + $1 : $0 <= 9223372036854775807 + $1)"
  double double -> double: ($0 - $1) > -1e308 && ($0 - $1) < 1e308
_*_:
  # Errs on the safe side within a quarter of a percent of the limit.
  int int -> int: ($0 == 1 || $1 == 1 || double($0) * double($1) > -9.2e18 && double($0) * double($1) < 9.2e18)
  double double -> double: ($0 * $1) > -1e308 && ($0 * $1) < 1e308
_/_:
  int int -> int: &divisible $1 != 0 && ($1 != -1 || $0 >= -9223372036854775807)
  double double -> double: $1 != 0.0 && ($0 / $1) > -1e308 && ($0 / $1) < 1e308
_%_:
  int int -> int: *divisible
-_:
  int -> int: $0 >= -9223372036854775807
  double -> double:

"@in":
  any list -> bool: size($1) <= $search
  any map -> bool:
size:
  string|list|map -> int:
type:
  any -> type:

int:
  int -> int:
  double -> int: $0 > -9.2e18 && $0 < 9.2e18
  string -> int: size($0) <= 1000 && $0.matches('^[+-]?0*[0-9]{1,18}$')
double:
  int|double -> double:
  string -> double: size($0) <= 1000 && $0.matches('^[+-]?([0-9]{1,99}(\\.[0-9]*)?|\\.[0-9]+)([eE][+-]?[0-9]{1,2})?$')
string:
  string|int|double|bool -> string:
bool:
  bool -> bool:
  string -> bool: size($0) <= 1000 && $0.matches('^([01tf]|[Tt]rue|TRUE|[Ff]alse|FALSE)$')

startsWith endsWith:
  string string -> bool:
contains:
  string string -> bool: size($0) <= $scan && size($0) * size($1) <= 32 * $scan
matches:
  string string -> bool: &scan size($0) <= $scan
find:
  string string -> string: *scan
findAll:
  string string -> list: *scan
lowerAscii upperAscii trim strings.quote:
  string -> string: *scan
replace:
  string string string -> string: size($0) <= $scan && size($2) <= 256
split:
  string string -> list: *scan
  string string int -> list: *scan
join:
  list -> string: &texts size($0) <= $search && $0.all(part, type(part) == string)
  list string -> string: *texts
charAt:
  string int -> string: 0 <= $1 && $1 <= size($0)
substring:
  string int -> string: size($0) <= $scan && 0 <= $1 && $1 <= size($0)
  string int int -> string: size($0) <= $scan && 0 <= $1 && $1 <= $2 && $2 <= size($0)
indexOf lastIndexOf:
  string string -> int: size($0) <= $scan && size($1) <= 256
  list any -> int: size($0) <= $search
sets.contains sets.intersects sets.equivalent:
  list list -> bool: size($0) <= $search && 4 * size($0) * size($1) <= $scan

duration:
  string -> duration: size($0) <= 1000 && $0.matches($safe_duration)
isQuantity:
  string -> bool: size($0) <= 1000 && !$0.matches('[eE][+-]?0*[1-9][0-9]{3}')
quantity:
  string -> quantity: size($0) <= 1000 && $0.matches($safe_quantity) && isQuantity($0)
isInteger:
  quantity -> bool:
asInteger:
  quantity -> int: $0.isInteger()
isSemver:
  string -> bool: *scan
  string bool -> bool: *scan
semver:
  string -> semver: size($0) <= $scan && isSemver($0)
  string bool -> semver: size($0) <= $scan && isSemver($0, $1)
major minor patch:
  semver -> int:
isLessThan isGreaterThan:
  quantity quantity -> bool:
  semver semver -> bool:
compareTo:
  quantity quantity -> int:
  semver semver -> int:

isURL isIP isCIDR:
  string -> bool: *scan
ip:
  string -> ip: size($0) <= $scan && isIP($0)
cidr:
  string -> cidr: size($0) <= $scan && isCIDR($0)
family:
  ip -> int:
prefixLength:
  cidr -> int:
containsIP:
  cidr ip -> bool:
  cidr string -> bool: size($1) <= 99 && isIP($1)
containsCIDR:
  cidr cidr -> bool:
  cidr string -> bool: size($1) <= 99 && isCIDR($1)
