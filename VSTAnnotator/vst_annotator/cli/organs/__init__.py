"""The commands that serve one organ, and import its plug-in."""
