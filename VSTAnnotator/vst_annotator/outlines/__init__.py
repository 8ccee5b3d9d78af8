"""From a point, an axis, a box or a rough outline to a lesion's mask."""
