"""Builds the API history tables from released wheels, which are read and never imported."""
