"""Go's text/template with Sprig, on the `gotpl` engine. A template reads nothing but the values that it is given."""
