"""Word classes from text, and n-gram language models smoothed with them."""

__version__ = "0.1.0"
