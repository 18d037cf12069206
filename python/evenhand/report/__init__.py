"""Results to terminal, JSON and HTML. A result describes itself as a `Document`."""
