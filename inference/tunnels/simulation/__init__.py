"""Simulated masonry linings and scans of them, whose true joints and damage are known."""
