"""Works out what applying a change would do to each object. `run` lists the steps. Printing belongs in `report`."""
