"""Rules of the testing dimension."""
