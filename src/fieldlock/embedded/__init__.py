"""Mutators, and the `derive` entries that compile to them. Judging and applying what they give belongs above."""
