"""How the terms with well-known names are dictated. An empty phrase leaves the value unsaid."""

from collections.abc import Mapping

# By term: a template for any value, or a phrase for each value that has one.
Phrases = Mapping[str, str | Mapping[str, str]]


def _as_they_are(*values: str) -> dict[str, str]:
    """Listed, since a user's term of the same name may hold "3" or "yes", which describe no noun."""
    return {value: value for value in values}


ADJECTIVES: Phrases = {
    "lesion_load": {"solitary": "solitary", "multiple": ""},
    "shape": _as_they_are("round", "ovoid", "irregular"),
    "density": _as_they_are("hypodense", "isodense", "hyperdense"),
    "uniformity": _as_they_are("homogeneous", "heterogeneous"),
    "attenuation": {"fat": "fat-attenuation", "water": "water-attenuation", "soft tissue": ""},
    "composition": {
        f"{degree}{kind}": f"{degree}{kind}"
        for degree in ("", "purely ", "predominantly ")
        for kind in ("cystic", "solid")
    },
    "vascularity": _as_they_are("hypovascular", "isovascular", "hypervascular"),
    "enhancement": _as_they_are("nonenhancing", "enhancing"),
}
MARGIN: Phrases = {
    "margin_definition": _as_they_are("circumscribed", "poorly defined"),
    "margin_contour": _as_they_are("smooth", "lobulated", "irregular"),
}
PARTS: Phrases = {
    "rim": {"absent": "", "thin": "a thin rim", "thick": "a thick rim"},
    "wall": {"thin": "a thin wall", "thick": "a thick wall"},
    "internal_nodule": {"present": "an internal nodule"},
    "septa": {"present": "septa"},
    "calcification": {"present": "calcification"},
    "fat": {"present": "fat"},
    "gas": {"present": "gas"},
    "enhancement_pattern": {"none seen": ""}
    | {kind: f"{kind} enhancement" for kind in ("homogeneous", "heterogeneous", "rim", "peripheral nodular")},
    "washout": {"present": "washout"},
    "perilesional_tissue": {halo: f"a {halo}" for halo in ("hypodense halo", "hyperdense halo")},
}
CALCIFICATIONS = _as_they_are("punctate", "fine", "focal", "coarse", "scattered")
CONTACTS = {"near": "near", "abuts": "abutting", "displaces": "displacing", "encases": "encasing"}
OF_CASE: Phrases = {
    "liver_volume": "{}",
    "liver_size": {"increased": "enlarged", "decreased": "small"},
    "liver_attenuation": "{}",
    "liver_uniformity": _as_they_are("homogeneous", "heterogeneous"),
    "liver_contour": {kind: f"{kind} contour" for kind in ("smooth", "nodular", "lobulated", "irregular")},
    "steatosis": {"suggested": "attenuation suggests steatosis"},
    "portal_vein_diameter": "portal vein {} across",
    "tumour_burden": "{} of it outlined as lesion",
}
# They repeat the sentence, or are detail for the table of terms.
UNSPOKEN = (
    *(
        "size",
        "short_axis",
        "lobe",
        "segments_reached",
        "peripheral",
        "central",
        "lesion_load",
        "lesion_count",
    ),
    *("vessel_distance", "vessel_contact_angle"),
    *("liver_length", "right_lobe_length", "left_lobe_length", "caudate_lobe_length"),
)
