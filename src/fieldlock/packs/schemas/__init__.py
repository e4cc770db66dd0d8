"""What the CRDs of popular projects say, for plans that do not have them. `importers/schemas` writes `data`."""
