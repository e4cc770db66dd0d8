"""Generates the tables of the cloud families from checkouts of their upstreams. See docs/updating-the-rules.md."""
