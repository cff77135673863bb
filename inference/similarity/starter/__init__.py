"""The model that ships with Fissura. `python -m inference.similarity.starter` rebuilds it."""
