"""Child processes and temporary folders, kept track of so that an interrupted run leaves none behind."""
