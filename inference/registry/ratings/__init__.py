"""Training similarity models on ratings."""
