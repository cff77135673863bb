class Unusable(ValueError):
    """A file or a data set cannot be used. The message names it, the cause and the remedy."""
