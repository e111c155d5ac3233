"""Carrying runs out as a graph of stages, in a folder that keeps the finished ones."""
