"""The rules: a folder per dimension and a file per rule, each a pure function of the index."""
