"""Rules of the dependencies dimension."""
