"""Converting the frames of a flight, for a stitching program."""
