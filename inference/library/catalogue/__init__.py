"""An installation's own archetypes and facades."""
