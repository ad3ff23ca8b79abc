"""One command, from its config to its output."""
