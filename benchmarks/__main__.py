"""`python -m benchmarks [NAME ...]` prints tables of the docs, by default those of `features`."""

import sys
from importlib import import_module

from benchmarks import features

LONG = """accuracy similarity preset rating crowd peer choices photos sampling unrolling
linings surveys scaling gpu decks library backups"""

names = sys.argv[1:] or ["features"]
if names[0] == "features":
    features.main(names[1:])
else:
    if unknown := set(names) - {"all", *LONG.split()}:
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from features all {LONG}.")
    for name in ["features", *LONG.split()] if "all" in names else names:
        import_module(f"benchmarks.{name}").main()
