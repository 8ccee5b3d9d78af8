"""Image features in physical units. Each family is one module that defines `FAMILY`."""

# Each family's module. Its name is the prefix of its features' names, so it holds no underscore.
FAMILY_MODULES = {
    "intensity": "features.radiomics.intensity",
    "shape": "features.radiomics.shape",
    "glcm": "features.radiomics.glcm",
    "contrast": "organs.liver.features.contrast",
    "contour": "organs.liver.features.contour",
    "edge": "organs.liver.features.edge",
    "interior": "organs.liver.features.interior",
    "margin": "features.margin.profiles",
    "spicules": "features.margin.spicules",
    "lobules": "features.margin.lobules",
    "surround": "features.margin.surround",
    "histogram": "features.papers.histogram",
    "haralick": "features.papers.haralick",
    "gabor": "features.papers.gabor",
    "wavelet": "features.papers.wavelet",
    "runs": "features.papers.runs",
    "lbp": "features.papers.lbp",
    "silhouette": "features.papers.silhouette",
    "sigmoid": "features.papers.sigmoid",
    "organ": "features.papers.organ",
    "organglcm": "features.papers.organglcm",
    "organgabor": "features.papers.organgabor",
    "lesion": "features.papers.lesion",
    "lesionglcm": "features.papers.lesionglcm",
    "lesiongabor": "features.papers.lesiongabor",
    "position": "features.papers.position",
    "signature": "features.papers.signature",
    "thumbnail": "features.pictures.thumbnail",
    "gradients": "features.pictures.gradients",
    "keypoints": "features.pictures.keypoints",
    "covariance": "features.pictures.covariance",
    "tissue": "features.pictures.tissue",
    "inception": "features.pictures.inception",
    "dino": "features.pictures.dino",
}
FAMILY_NAMES = tuple(FAMILY_MODULES)

# Names for several families at once; docs/features.md says where each comes from.
FAMILY_SETS = {
    "paper1": ("histogram", "haralick", "gabor", "wavelet", "runs", "lbp", "silhouette", "sigmoid"),
    "paper2-organ": ("organ", "organglcm", "organgabor", "position"),
    "paper2-lesion": ("lesion", "lesionglcm", "lesiongabor", "position"),
    "picture": ("gradients", "keypoints", "covariance"),
}
