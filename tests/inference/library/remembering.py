"""Each test starts with an empty database, but the same stock need be worked out only once."""

import numpy as np

from inference.library import embedding, stock
from inference.similarity import search
from inference.similarity import stock as generating
from inference.similarity.network import SiameseNetwork
from inference.similarity.scoring import embed_patterns

_patterns, _embeddings, _scribbled = {}, {}, []
_embed_rasters = SiameseNetwork.embed_for_search


def _stock_patterns(catalogue, archetype):
    if (key := (archetype, generating.PER_ARCHETYPE)) not in _patterns:
        _patterns[key] = list(generating.stock_patterns(catalogue, archetype))
    return _patterns[key]


def _embed_patterns(network, patterns):
    if fresh := [pattern for pattern in patterns if pattern not in _embeddings]:
        _embeddings.update(zip(fresh, embed_patterns(network, fresh), strict=True))
    return np.stack([_embeddings[pattern] for pattern in patterns])


def _embed_for_search(network, rasters):
    if len(rasters) != search.SCRIBBLES:
        return _embed_rasters(network, rasters)
    if not _scribbled:
        _scribbled.append(_embed_rasters(network, rasters))
    return _scribbled[0]


def remember_the_stock(monkeypatch):
    """For tests in which every model has the starter's weights."""
    embedding.shelf_of.cache_clear()
    monkeypatch.setattr(stock, "stock_patterns", _stock_patterns)
    monkeypatch.setattr(embedding, "embed_patterns", _embed_patterns)
    monkeypatch.setattr(SiameseNetwork, "embed_for_search", _embed_for_search)
