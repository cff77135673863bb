#!/usr/bin/env python
"""The same as the `fissura` command."""

from fissura.__main__ import main

if __name__ == "__main__":
    main()
