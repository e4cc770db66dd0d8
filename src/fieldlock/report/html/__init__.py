"""A plan as one web page. `content` says what is on it, `page` puts it together, and `assets` draws it."""
