"""Model files and ARPA files."""
