"""The old name of `embedded.embedding`, until nothing imports it."""

from fieldlock.embedded.embedding import derive, place_of, sensitive_places, sentence_for

__all__ = ["derive", "place_of", "sensitive_places", "sentence_for"]
