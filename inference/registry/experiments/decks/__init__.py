"""Launching the deck paper's experiment, and showing its results."""
