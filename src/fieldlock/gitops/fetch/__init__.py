"""Fetches other git repositories and OCI artifacts with the user's tools and credentials, into the user's cache."""
