"""Programs that turn the sources of other projects into the tables that fieldlock ships."""
