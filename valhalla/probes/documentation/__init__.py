"""Rules of the documentation dimension."""
