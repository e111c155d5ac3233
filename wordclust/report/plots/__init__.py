"""A result's plots."""
