"""The starter model of delamination. `python -m inference.decks.starter` rebuilds it."""
