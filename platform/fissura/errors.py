class Refused(Exception):
    """What was asked cannot be done. The message tells the user why, and what to do instead."""


class Unavailable(Refused):
    """Something that Fissura stands on has failed. The same request may succeed later."""
