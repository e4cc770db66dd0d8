"""Prints a finished plan. Nothing here judges, simulates or hides a value."""
