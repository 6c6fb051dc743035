"""Views across files. Pure: built from facts and tables, with no file access."""
