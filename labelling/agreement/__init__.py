"""Agreement between raters, without Django: statistics, and readers of ratings tables."""
