"""Simulated thermal mosaics of bridge decks, whose true delaminations are known."""
