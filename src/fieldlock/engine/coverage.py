"""The old name of `engine.registration`, until nothing imports it."""

from fieldlock.engine.registration import Coverage, Read, coverage_of, match_conditions, reads_of, resource_rules

__all__ = ["Coverage", "Read", "coverage_of", "match_conditions", "reads_of", "resource_rules"]
