"""How the grades of a lung nodule are dictated."""

from vst_annotator.packs.phrase_book import PhraseBook
from vst_annotator.reports.phrasing import Phraser, plural_of
from vst_annotator.reports.wording import marked

LARGEST_NODULE_MM = 30  # A larger one is called a mass.


def _degrees(feature: str) -> dict[str, str]:
    grades = ("No", "Nearly no", "Medium", "Near marked", "Marked")
    words = ("no", "minimal", "moderate", "fairly marked", "marked")
    return {f"{grade} {feature}": f"{word} {feature}" for grade, word in zip(grades, words, strict=True)}


_SPICULATION = _degrees("spiculation")
_BOOK = PhraseBook(
    noun="nodule",
    adjectives={
        "texture": {
            "Non-solid/GGO": "ground-glass",
            "Non-solid/mixed": "mostly ground-glass",
            "Part solid/mixed": "part-solid",
            "Solid/mixed": "mostly solid",
            "Solid": "solid",
        },
        "sphericity": {
            "Linear": "linear",
            "Ovoid/linear": "elongated",
            "Ovoid": "ovoid",
            "Ovoid/round": "nearly round",
            "Round": "round",
        },
        "subtlety": {
            f"{degree} subtle": f"{degree.lower()} subtle" for degree in ("Extremely", "Moderately", "Fairly")
        }
        | {"Moderately obvious": "", "Obvious": ""},
    },
    margin={
        "margin": {
            "Poorly defined": "poorly defined",
            "Near poorly defined": "rather poorly defined",
            "Medium margin": "moderately defined",
            "Near sharp": "fairly sharp",
            "Sharp": "sharp",
        }
    },
    parts={
        "lobulation": _degrees("lobulation"),
        "spiculation": _SPICULATION,
        "calcification": {"present": "calcification", "absent": "no calcification"},
    },
)


class LungPhraser(Phraser):
    BOOK = _BOOK

    def noun(self, plural: bool) -> str:
        noun = "mass" if round(self.length) > LARGEST_NODULE_MM and self.report.calibrated else "nodule"
        return plural_of(noun) if plural else noun

    def key_findings(self) -> list[str]:
        """Spiculation from the middle grade up, and calcification."""
        worded = {
            "spiculation": dict(list(_SPICULATION.items())[2:]),
            "calcification": {"present": "calcification"},
        }
        found = (name for name, words in worded.items() if self.value(name) in words)
        return [marked(worded[name][self.value(name)], self.answers[name]) for name in found]
