"""Counts of word pairs and of n-grams."""
