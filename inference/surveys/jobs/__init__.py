"""What workers do for a survey. Only `segmenting` and `tuning` need torch."""
