"""From a box or a rough outline to a lesion's mask."""
