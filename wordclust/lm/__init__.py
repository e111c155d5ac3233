"""N-gram language models, smoothed with word classes, and their evaluation."""
