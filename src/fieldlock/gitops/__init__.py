"""Turns a repository into the objects that each cluster gets. Judging them belongs in `plan`."""
