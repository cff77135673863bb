"""Backing up, restoring and moving a whole installation, on either stack."""
