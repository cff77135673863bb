"""Surveys of bridge decks: their areas, defects, soundings and reports."""
