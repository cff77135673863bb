"""Launching the tunnel paper's experiment, and showing its results."""
