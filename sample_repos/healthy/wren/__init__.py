"""A small byte-level decoder."""
