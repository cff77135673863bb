"""Each test starts with an empty database, but the same stock need be worked out only once."""

from inference.library import embedding, stock
from inference.similarity import stock as generating
from inference.similarity.scoring import embed_patterns

_patterns, _embeddings = {}, {}


def _stock_patterns(catalogue, archetype):
    if (key := (archetype, generating.PER_ARCHETYPE)) not in _patterns:
        _patterns[key] = list(generating.stock_patterns(catalogue, archetype))
    return _patterns[key]


def _embed_patterns(network, patterns):
    """For tests in which every model has the starter's weights."""
    if (key := hash(tuple(patterns))) not in _embeddings:
        _embeddings[key] = embed_patterns(network, patterns)
    return _embeddings[key]


def remember_the_stock(monkeypatch):
    embedding.shelf_of.cache_clear()
    monkeypatch.setattr(stock, "stock_patterns", _stock_patterns)
    monkeypatch.setattr(embedding, "embed_patterns", _embed_patterns)
