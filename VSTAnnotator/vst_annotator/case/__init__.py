"""A Case: an image with its geometry, its lesions, and the other outlines by role."""
