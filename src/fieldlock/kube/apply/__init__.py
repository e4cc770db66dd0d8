"""How the API server and kubectl merge a manifest into a stored object."""
