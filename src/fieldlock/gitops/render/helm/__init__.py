"""Gathers, pulls and templates charts with the user's helm."""
