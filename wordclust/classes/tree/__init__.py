"""The binary tree above a set of classes."""
