"""Real facades as patterns: from photos, from tracings and from finite-element grids."""
