"""Each thing that yields other objects. They emit every object, and leave what is applied to `appliers`."""
