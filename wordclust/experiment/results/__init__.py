"""What an experiment found: rows, their ranking, and how sure it is."""
