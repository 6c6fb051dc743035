"""Rules of the architecture dimension."""
