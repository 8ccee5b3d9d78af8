"""Image features in physical units. Each family is one module that defines `FAMILY`."""

from vst_annotator.registry import FAMILIES

FAMILIES.add(
    __name__,
    {
        "intensity": "radiomics.intensity:FAMILY",
        "shape": "radiomics.shape:FAMILY",
        "glcm": "radiomics.glcm:FAMILY",
        "ibsi": "radiomics.ibsi:FAMILY",
        "contrast": "contrast:FAMILY",
        "appearance": "appearance:FAMILY",
        "interior": "interior:FAMILY",
        "contents": "contents:FAMILY",
        "contour": "margin.contour:FAMILY",
        "edge": "margin.edge:FAMILY",
        "margin": "margin.profiles:FAMILY",
        "spicules": "margin.spicules:FAMILY",
        "lobules": "margin.lobules:FAMILY",
        "surround": "margin.surround:FAMILY",
        "retired": "margin.retired:FAMILY",
        "histogram": "papers.histogram:FAMILY",
        "haralick": "papers.haralick:FAMILY",
        "gabor": "papers.gabor:FAMILY",
        "wavelet": "papers.wavelet:FAMILY",
        "runs": "papers.runs:FAMILY",
        "lbp": "papers.lbp:FAMILY",
        "silhouette": "papers.silhouette:FAMILY",
        "sigmoid": "papers.sigmoid:FAMILY",
        "organ": "papers.organ:FAMILY",
        "organglcm": "papers.organglcm:FAMILY",
        "organgabor": "papers.organgabor:FAMILY",
        "lesion": "papers.lesion:FAMILY",
        "lesionglcm": "papers.lesionglcm:FAMILY",
        "lesiongabor": "papers.lesiongabor:FAMILY",
        "position": "papers.position:FAMILY",
        "signature": "papers.signature:FAMILY",
        "thumbnail": "pictures.thumbnail:FAMILY",
        "gradients": "pictures.gradients:FAMILY",
        "keypoints": "pictures.keypoints:FAMILY",
        "covariance": "pictures.covariance:FAMILY",
        "tissue": "pictures.tissue:FAMILY",
        "inception": "pictures.inception:FAMILY",
        "dino": "pictures.dino:FAMILY",
        "dinolesion": "pictures.dino_lesion:FAMILY",
    },
)

# Names for several families at once; docs/papers.md says where each comes from.
FAMILY_SETS = {
    "paper1": ("histogram", "haralick", "gabor", "wavelet", "runs", "lbp", "silhouette", "sigmoid"),
    "paper2-organ": ("organ", "organglcm", "organgabor", "position"),
    "paper2-lesion": ("lesion", "lesionglcm", "lesiongabor", "position"),
    "picture": ("gradients", "keypoints", "covariance"),
}
