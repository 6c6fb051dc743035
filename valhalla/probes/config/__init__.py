"""Rules that hold settings, code and docs to each other."""
