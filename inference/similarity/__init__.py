"""Crack similarity without Django: reading drawings, the Siamese network, and ranking."""
