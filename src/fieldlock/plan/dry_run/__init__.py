"""The exact modes: an offline plan, confirmed or corrected by a real API server."""
