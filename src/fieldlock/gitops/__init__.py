"""Turns a repository into the objects that each cluster gets. Judging them belongs in `plan`.

What is particular to one tool is in `generators` and `render`. The modules here see it only through the registry.
"""
