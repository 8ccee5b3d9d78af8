"""Comparing two studies of one patient."""
