"""Launching the crack paper's experiment, and showing its results."""
