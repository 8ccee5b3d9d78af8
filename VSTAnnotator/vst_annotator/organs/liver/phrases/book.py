"""The words for the values of the liver's terms."""

from vst_annotator.packs.phrase_book import Phrase, PhraseBook


def as_they_are(*values: str) -> dict[str, str]:
    """Listed, since a user's term of the same name may hold "3" or "yes", which describe no noun."""
    return {value: value for value in values}


CALCIFIABLE_PARTS = {
    "wall": "the wall",
    "septa": "the septa",
    "solid_component": "the solid component",
    "capsule": "the capsule",
    "pseudocapsule": "the pseudocapsule",
    "polyp": "a polyp",
}
CALCIFICATION_TYPES = as_they_are("punctate", "fine", "focal", "coarse", "scattered")
THICKNESSES = as_they_are("thin", "thick")

_COMPOSITIONS = {
    f"{degree}{kind}": f"{degree}{kind}"
    for degree in ("", "purely ", "predominantly ")
    for kind in ("cystic", "solid")
} | {
    "cystic with debris": "debris-containing cystic",
    "cystic with solid component": "partly solid cystic",
    "mixed solid and cystic": "mixed solid and cystic",
    "solid with cystic component": "partly cystic solid",
}

# Each is what the lesion does, and follows "It".
ENHANCEMENT: dict[str, Phrase] = {
    "enhancement": {"nonenhancing": "does not enhance", "enhancing": "enhances"},
    "arterial_hyperenhancement": {
        "absent": "shows no arterial hyperenhancement",
        "non-rim": "shows non-rim arterial hyperenhancement",
        "rim": "shows rim arterial hyperenhancement",
    },
    "vascularity": {
        kind: f"is {kind} in the arterial phase" for kind in ("hypovascular", "isovascular", "hypervascular")
    },
    "enhancement_pattern": {
        "none seen": "",
        "homogeneous": "enhances homogeneously",
        "heterogeneous": "enhances heterogeneously",
        "rim": "enhances at its rim",
        "peripheral nodular": "enhances in peripheral nodules",
    },
    "washout": {
        "absent": "does not wash out",
        "present": "washes out",
        "peripheral": "washes out peripherally",
    },
    "temporal_pattern": {
        "unremarkable": "",
        "early uptake then washout": "washes out after early uptake",
        "late retention": "retains contrast late",
    },
}
CONTACT_VERBS = {
    "near": "lies near",
    "abuts": "abuts",
    "displaces": "displaces",
    "encases": "encases",
    "invades": "invades",
}
CONTACT_NOUNS = {
    "abuts": "contact with",
    "displaces": "displacement of",
    "encases": "encasement of",
    "invades": "invasion of",
}
LI_RADS_MEANINGS = {
    "LR-1": "definitely benign",
    "LR-2": "probably benign",
    "LR-3": "intermediate probability of malignancy",
    "LR-4": "probably HCC",
    "LR-5": "definitely HCC",
    "LR-M": "probably or definitely malignant, not specific for HCC",
    "LR-TIV": "tumour in vein",
    "LR-NC": "not categorisable",
}
# Either of these would give another category than LR-3 to LR-5.
LI_RADS_PROVISOS = {"target_appearance": "target appearance", "tumour_in_vein": "tumour in a vein"}
# What the impression repeats.
KEY_FINDINGS = {
    "arterial_hyperenhancement": {kind: f"{kind} arterial hyperenhancement" for kind in ("non-rim", "rim")},
    "vascularity": {"hypervascular": "arterial hyperenhancement"},
    "enhancement_pattern": {"peripheral nodular": "peripheral nodular enhancement"},
    "washout": {"present": "washout", "peripheral": "peripheral washout"},
    "enhancing_capsule": {"present": "an enhancing capsule"},
    "tumour_in_vein": {"present": "tumour in a vein"},
    "gas": {"present": "gas"},
}

BOOK = PhraseBook(
    place={"segment": "segment {}", "lobe": "{} lobe", "subcapsular": {"yes": "subcapsular", "no": ""}},
    adjectives={
        "density": as_they_are("hypodense", "isodense", "hyperdense"),
        "composition": _COMPOSITIONS,
        "shape": {"round": "round", "ovoid": "ovoid", "irregular": "irregular in shape"},
        "uniformity": as_they_are("homogeneous", "heterogeneous"),
        "attenuation": {"fat": "of fat attenuation", "water": "of water attenuation", "soft tissue": ""},
        "treated": {"yes": "previously treated", "no": ""},
    },
    margin={
        "margin_definition": as_they_are("circumscribed", "poorly defined"),
        "margin_contour": as_they_are("smooth", "lobulated", "irregular"),
    },
    parts={
        "rim": {"absent": "", "thin": "a thin hyperdense rim", "thick": "a thick hyperdense rim"},
        "enhancing_capsule": {"present": "an enhancing capsule"},
        "wall": {"thin": "a thin wall", "thick": "a thick wall"},
        "septa": {"present": "septa"},
        "internal_nodule": {"present": "an internal nodule"},
        "necrosis": {"present": "necrosis"},
        "central_scar": {"present": "a central scar"},
        "target_appearance": {"present": "a target appearance"},
        "level": {"present": "a fluid level"},
        "debris": {"present": "debris"},
        "calcification": {"present": "calcification"},
        "fat": {"present": "fat"},
        "gas": {"present": "gas"},
        "perilesional_tissue": {halo: f"a {halo}" for halo in ("hypodense halo", "hyperdense halo")}
        | {"perfusion alteration": "altered perfusion around it", "steatosis": "steatosis around it"},
        "capsular_retraction": {"present": "retraction of the liver's capsule"},
        "tumour_in_vein": {"present": "tumour in a vein"},
        "threshold_growth": {"present": "threshold growth", "absent": ""},
    },
    relations={
        "capsule_distance": "lies {} from the capsule",
        "gallbladder_adjacent": {"yes": "lies next to the gallbladder", "no": ""},
        "vessel_contact": CONTACT_VERBS,
        "nearby_vessels": "the {}",
    },
    # They repeat the sentences, or are detail for the table of terms.
    unspoken=(
        "size",
        "short_axis",
        "lobe",
        "segments_reached",
        "core_hu",
        "reference_hu",
        "contrast_uptake",
        "enhancement_hu",
        "washout_hu",
        "peripheral",
        "central",
        "lesion_load",
        "lesion_count",
        "vessel_distance",
        "vessel_contact_angle",
        "liver_length",
        "tumour_burden",
        "right_lobe_length",
        "left_lobe_length",
        "caudate_lobe_length",
        *(f"{part}_calcification_type" for part in CALCIFIABLE_PARTS),
    ),
    summed_up=("segment", "density"),
)
