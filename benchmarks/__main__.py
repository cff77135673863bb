"""`python -m benchmarks [NAME ...]` prints the tables of docs/benchmarks.md."""

import sys
from importlib import import_module

PARTS = """accuracy similarity preset commands rating crowd peer choices photos sampling unrolling
linings surveys scaling decks deck_surveys library backups"""

for name in sys.argv[1:] or PARTS.split():
    import_module(f"benchmarks.{name}").main()
