"""Moved to rows.py."""

from wordclust.experiment.results.rows import Tags

__all__ = ["Tags"]
