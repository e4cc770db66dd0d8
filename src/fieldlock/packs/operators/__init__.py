"""The locks that only an operator's webhook or controller enforces, and what deleting its objects destroys."""
