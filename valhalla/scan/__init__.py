"""Reads the files of a snapshot into facts, in worker processes and through a cache."""
