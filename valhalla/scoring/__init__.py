"""Turns what the rules found into scores, an ordered evidence log and a verdict."""
