"""Marking the cracks or the mortar in an engineer's photos, as `fissura segment` does."""
