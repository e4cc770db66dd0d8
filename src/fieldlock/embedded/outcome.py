"""The old names of what is in `embedded.derivation`, until nothing imports them."""

from fieldlock.embedded.derivation import (
    Derivation,
    DerivedValue,
    MutatorError,
    MutatorFailure,
    ValueConflict,
    WriteBack,
)

Conflict = ValueConflict
DerivedField = DerivedValue
Fault = MutatorFailure
__all__ = ["Conflict", "Derivation", "DerivedField", "Fault", "MutatorError", "WriteBack"]
