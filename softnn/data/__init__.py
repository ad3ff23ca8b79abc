"""Tables in and out, and the built-in example."""
