"""One module or folder for each kind of object that yields other objects."""
