"""The written rules of the built-in kinds: YAML files, and the functions and formats that they name."""
