"""How the liver's terms are dictated."""

from vst_annotator.packs.phrase_book import PhraseBook
from vst_annotator.reports.phrasing import Phraser
from vst_annotator.words import listed


def _as_they_are(*values: str) -> dict[str, str]:
    """Listed, since a user's term of the same name may hold "3" or "yes", which describe no noun."""
    return {value: value for value in values}


_CALCIFIABLE_PARTS = ("wall", "septa", "solid_component", "capsule", "pseudocapsule", "polyp")
_CALCIFICATION_TYPES = _as_they_are("punctate", "fine", "focal", "coarse", "scattered")
_ENHANCEMENT_PATTERNS = ("homogeneous", "heterogeneous", "rim", "peripheral nodular")
_CONTOURS = ("smooth", "nodular", "lobulated", "irregular")

_BOOK = PhraseBook(
    place={"segment": "Segment {}", "lobe": "{} lobe"},
    adjectives={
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
    },
    hu_after="density",
    margin={
        "margin_definition": _as_they_are("circumscribed", "poorly defined"),
        "margin_contour": _as_they_are("smooth", "lobulated", "irregular"),
    },
    parts={
        "rim": {"absent": "", "thin": "a thin rim", "thick": "a thick rim"},
        "wall": {"thin": "a thin wall", "thick": "a thick wall"},
        "internal_nodule": {"present": "an internal nodule"},
        "septa": {"present": "septa"},
        "calcification": {"present": "calcification"},
        "fat": {"present": "fat"},
        "gas": {"present": "gas"},
        "enhancement_pattern": {"none seen": ""}
        | {kind: f"{kind} enhancement" for kind in _ENHANCEMENT_PATTERNS},
        "washout": {"present": "washout"},
        "perilesional_tissue": {halo: f"a {halo}" for halo in ("hypodense halo", "hyperdense halo")},
    },
    relations={
        "subcapsular": {"yes": "subcapsular", "no": ""},
        "capsule_distance": "{} from the capsule",
        "gallbladder_adjacent": {"yes": "next to the gallbladder", "no": ""},
        "vessel_contact": {
            "near": "near",
            "abuts": "abutting",
            "displaces": "displacing",
            "encases": "encasing",
        },
        "nearby_vessels": "the {}",
    },
    of_case={
        "liver_volume": "{}",
        "liver_size": {"increased": "enlarged", "decreased": "small"},
        "liver_attenuation": "{}",
        "liver_uniformity": _as_they_are("homogeneous", "heterogeneous"),
        "liver_contour": {kind: f"{kind} contour" for kind in _CONTOURS},
        "steatosis": {"suggested": "attenuation suggests steatosis"},
        "portal_vein_diameter": "portal vein {} across",
        "tumour_burden": "{} of it outlined as lesion",
    },
    # They repeat the sentence, or are detail for the table of terms.
    unspoken=(
        "size",
        "short_axis",
        "lobe",
        "segments_reached",
        "peripheral",
        "central",
        "lesion_load",
        "lesion_count",
        "vessel_distance",
        "vessel_contact_angle",
        "liver_length",
        "right_lobe_length",
        "left_lobe_length",
        "caudate_lobe_length",
        *(f"{part}_calcification_type" for part in _CALCIFIABLE_PARTS),
    ),
    summed_up=("segment", "density"),
)


class LiverPhraser(Phraser):
    """Joins the terms that modify one another, which a phrase book alone cannot say."""

    BOOK = _BOOK

    def place(self) -> str:
        """The segment, with any others that the lesion reaches. Failing that, the lobe."""
        main = self.left.get("segment")
        reached = self.left.pop("segments_reached", None) if main else None
        segment, lobe = (self.take(name, phrase) for name, phrase in self.book.place.items())
        if segment:
            self.drop("lobe")
        if main and reached and main.value in reached.values and len(reached.values) > 1:
            others = listed(value for value in reached.values if value != main.value)
            self.said.append("segments_reached")
            return f"{segment}, reaching {self.marked(others, reached)}"
        return segment or lobe

    def parts(self) -> list[str]:
        pattern, uptake = self.left.get("enhancement_pattern"), self.answers.get("enhancement")
        is_uniformity = pattern and not pattern.decision and pattern.value in ("homogeneous", "heterogeneous")
        if is_uniformity and uptake and uptake.value != "enhancing":
            self.drop("enhancement_pattern")  # Uniformity says as much, and claims no uptake.
        kind = self.take("calcification_type", _CALCIFICATION_TYPES) if "calcification" in self.left else ""
        return self.take_all(
            self.book.parts | {"calcification": {"present": f"{kind} calcification".strip()}}
        )

    def relations(self) -> list[str]:
        said = [self._capsule(), self._take_relation("gallbladder_adjacent"), self._vessel()]
        return list(filter(None, said))

    def _capsule(self) -> str:
        """The distance, unless a reader decided only whether the lesion is subcapsular."""
        distance, subcapsular = self.left.get("capsule_distance"), self.left.get("subcapsular")
        in_a_word = self._take_relation("subcapsular")
        measured = self.take("capsule_distance", {"0": "reaching the capsule"})
        measured = measured or self._take_relation("capsule_distance")
        if not distance or (subcapsular and subcapsular.decision and not distance.decision):
            self.drop("capsule_distance")
            return in_a_word
        if in_a_word:
            self.drop("subcapsular")
        return measured

    def _vessel(self) -> str:
        """With several vessels, the degree of contact is that of one of them only, so it is said apart."""
        self.take("nearby_vessels", {"none of those outlined": ""})
        vessels = self.left.get("nearby_vessels")
        if not (vessels and len(vessels.values) == 1 and (contact := self._take_relation("vessel_contact"))):
            return ""
        return f"{contact} {self._take_relation('nearby_vessels').replace('the unnamed', 'a')}"

    def _take_relation(self, name: str) -> str:
        return self.take(name, self.book.relations[name])
