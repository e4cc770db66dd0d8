"""The functions that an expression can call, one module a library. None quotes an argument in an error.

Importing a module declares its functions, so importing this package declares them all.
"""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
