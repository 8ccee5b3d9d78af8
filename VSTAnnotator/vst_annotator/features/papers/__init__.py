"""The feature sets of the published methods."""
