"""Simulates and judges one object, and words a refusal. No I/O and no rule of a particular kind belongs here."""
