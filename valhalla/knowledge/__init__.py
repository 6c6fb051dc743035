"""Data tables: what is known about packages, and the score policy."""
