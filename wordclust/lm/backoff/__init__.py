"""The back-off n-gram table: estimating it, looking n-grams up in it, and drawing from it."""
