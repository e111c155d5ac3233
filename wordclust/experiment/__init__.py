"""Experiments: a config in, ranked rows out."""
