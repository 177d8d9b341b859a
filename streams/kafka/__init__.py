"""Topics, clients and consumer groups."""
