"""The kinds of component that a mixture can have. `lm.query` says what they have in common."""
