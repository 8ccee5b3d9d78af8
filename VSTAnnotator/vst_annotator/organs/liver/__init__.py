"""Liver CT."""
