"""Generators that fill in templates for each of a list of inputs. The registry loads them when it meets their kind."""
