"""Patterns with known causes, and queries against them."""
