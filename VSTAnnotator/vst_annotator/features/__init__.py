"""Image features in physical units. Each family is one module that defines `FAMILY`."""

# A family's name is its module's name and the prefix of its features' names, so it holds no underscore.
FAMILY_NAMES = (
    "intensity",
    "shape",
    "glcm",
    "contrast",
    "contour",
    "edge",
    "interior",
    "margin",
    "spicules",
    "lobules",
    "surround",
    "histogram",
    "haralick",
    "gabor",
    "wavelet",
    "runs",
    "lbp",
    "silhouette",
    "sigmoid",
    "organ",
    "organglcm",
    "organgabor",
    "lesion",
    "lesionglcm",
    "lesiongabor",
    "position",
    "signature",
    "thumbnail",
    "gradients",
    "keypoints",
    "covariance",
    "tissue",
    "inception",
    "dino",
)

# Names for several families at once; docs/features.md says where each comes from.
FAMILY_SETS = {
    "paper1": ("histogram", "haralick", "gabor", "wavelet", "runs", "lbp", "silhouette", "sigmoid"),
    "paper2-organ": ("organ", "organglcm", "organgabor", "position"),
    "paper2-lesion": ("lesion", "lesionglcm", "lesiongabor", "position"),
    "picture": ("gradients", "keypoints", "covariance"),
}
