"""A lesion's margin, sampled along rays."""
