"""Generates the tables of the cloud families from checkouts of their upstreams. See docs/catalogue.md."""
