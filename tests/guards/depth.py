"""How hard the fuzzing tests try. GUARD_EXAMPLES sets that; without it they are quick."""

import os
import random

EXAMPLES = int(os.environ.get("GUARD_EXAMPLES", 0))


def some(cases, count):
    """All of them in a deep run. Each test starts from the same seed."""
    cases = list(cases)
    return cases if EXAMPLES else random.sample(cases, min(count, len(cases)))
