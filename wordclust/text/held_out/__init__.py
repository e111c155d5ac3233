"""Holding text out, and keeping copies of it from the training text."""
