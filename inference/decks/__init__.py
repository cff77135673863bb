"""Bridge decks: thermal files, quantities and the deck simulator."""
