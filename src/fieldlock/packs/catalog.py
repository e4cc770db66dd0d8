"""The old name of `packs.load`, until nothing imports it."""

from fieldlock.packs.load import shipped_packs, with_packs

SHIPPED = shipped_packs()
__all__ = ["SHIPPED", "with_packs"]
