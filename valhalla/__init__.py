"""Reviews open-source model repos without running them."""
