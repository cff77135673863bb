"""Buildings with their elevations and close-ups, and how they enter the library."""
