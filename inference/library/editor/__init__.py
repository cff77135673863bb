"""Tracing a photo, or drawing on a blank facade."""
