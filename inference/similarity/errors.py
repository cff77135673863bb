class UnreadableFile(ValueError):
    """The file is neither an image nor a pattern. The message says what to do about it."""


class NotAPattern(ValueError):
    """The file is sound, but shows no cracked facade. The message says what is missing."""
