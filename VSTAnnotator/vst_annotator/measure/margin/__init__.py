"""A lesion's margin: slices through it, the borders that rays find on them, and the profile across.

The border is read in three ways. The family `appearance` suits a lesion in soft tissue, whoever drew it.
`contour` and `edge` need reference tissue, and serve copies of a released pack. `margin`, `lobules`,
`spicules` and `surround` suit a lesion that stands out, and need neither HU nor an organ.
"""
