"""The functions that an expression can call, declared by importing this. None quotes an argument in an error."""

from fieldlock.cel.library import core, formats, lists, networks, ordered, printf, regexes, strings, times, urls  # noqa: F401
