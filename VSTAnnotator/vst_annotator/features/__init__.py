"""Image features in physical units. Each family is one module that defines `FAMILY`."""

# A family's name is its module's name and the prefix of its features' names, so it holds no underscore.
FAMILY_NAMES = (
    "intensity",
    "shape",
    "glcm",
)
