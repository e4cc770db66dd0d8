"""Turns the CRDs of popular projects into the tables under `fieldlock/packs/schemas/data`."""
