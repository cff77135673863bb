"""Scoring pairs of patterns through the API."""
