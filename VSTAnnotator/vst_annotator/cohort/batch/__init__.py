"""Annotating a TABLE of cases."""
