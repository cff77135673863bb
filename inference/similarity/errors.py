class NotAPattern(ValueError):
    """The file is sound, but shows no cracked facade. The message says what is missing."""
