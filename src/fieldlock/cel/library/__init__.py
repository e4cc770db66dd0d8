"""The functions that an expression can call, one module a library. None quotes an argument in an error.

Importing a module declares its functions, so importing this package declares them all.
"""

from fieldlock.cel.library import (
    core,
    formats,
    lists,
    networks,
    optionals,
    patterns,
    printing,
    quantities,
    strings,
    times,
    urls,
    versions,
)

__all__ = [
    "core",
    "formats",
    "lists",
    "networks",
    "optionals",
    "patterns",
    "printing",
    "quantities",
    "strings",
    "times",
    "urls",
    "versions",
]
