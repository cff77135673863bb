"""The steps of a deck's survey. Each is named in `surveys.launching` or `changing`."""
