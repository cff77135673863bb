"""Thermal files of any make, as one band of degrees C or of grey levels."""
