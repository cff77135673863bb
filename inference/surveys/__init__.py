"""Surveys of tunnels and decks."""
