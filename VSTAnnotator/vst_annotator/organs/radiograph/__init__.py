"""Radiographs."""
