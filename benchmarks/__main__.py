"""`python -m benchmarks [NAME ...]` prints the tables of docs/benchmarks.md."""

import sys
from importlib import import_module

for name in sys.argv[1:] or (
    "accuracy",
    "commands",
    "rating",
    "peer",
    "photos",
    "sampling",
    "choices",
):
    import_module(f"benchmarks.{name}").main()
