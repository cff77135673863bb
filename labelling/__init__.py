"""Campaigns in which people rate pairs of patterns."""
