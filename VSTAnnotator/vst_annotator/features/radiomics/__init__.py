"""Intensity, shape and texture, as IBSI defines them."""
