"""Rules that check a model release against itself."""
