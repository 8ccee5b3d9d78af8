"""The features of a TABLE of cases, and how stable they are."""
