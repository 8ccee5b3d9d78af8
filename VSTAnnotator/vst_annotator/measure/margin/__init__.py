"""A lesion's margin: slices through it, the borders that rays find on them, and the profile across."""
