"""How the liver's terms are dictated."""

from collections.abc import Sequence

from vst_annotator.organs.liver.phrases import book, whole_liver
from vst_annotator.organs.liver.phrases.book import CALCIFICATION_TYPES, ENHANCEMENT, THICKNESSES
from vst_annotator.packs.phrase_book import Phrase
from vst_annotator.reports.phrasing import Answers, Phraser, is_readers_own
from vst_annotator.reports.wording import PHASE_WORDS, lowered, marked
from vst_annotator.words import listed, with_article

_BEFORE_THE_NOUN = ("density", "composition")
_LEAST_MASS_MM = 50


class LiverPhraser(Phraser):
    """Joins the terms that modify one another, which a phrase book alone cannot say."""

    BOOK = book.BOOK

    def place(self) -> str:
        """The segment, with any others that the lesion reaches. Failing that, the lobe."""
        main = self.value("segment")
        reached = self.left.pop("segments_reached", None) if main else None
        if segment := self.take("segment", self.book.place["segment"]):
            self.drop("lobe")
        if reached and main in reached.values and len(reached.values) > 1:
            others = listed(value for value in reached.values if value != main)
            self.said.append("segments_reached")
            return f"{segment}, extending into {marked(others, reached)}"
        return segment or self.take("lobe", self.book.place["lobe"])

    def exact_place(self) -> str:
        """A distance from the capsule says more than this word, and follows the description."""
        if "capsule_distance" in self.left and not self._is_own("subcapsular"):
            self.drop("subcapsular")
        else:
            self.drop("capsule_distance")
        unplaced = "segment not determined" * bool(whole_liver.missed_part(self.report))
        parts = self.place() or unplaced, self.take("subcapsular", self.book.place["subcapsular"])
        return ", ".join(filter(None, parts))

    def at(self, place: str) -> str:
        return f"in {place}" if place.startswith("segment") else f"in the {place}"

    def adjectives(self) -> tuple[dict[str, str], list[str]]:
        taken = {name: self.take(name, phrase) for name, phrase in self.book.adjectives.items()}
        before = {name: words for name in _BEFORE_THE_NOUN if (words := taken.pop(name))}
        return before, list(filter(None, taken.values()))

    def noun(self, plural: bool) -> str:
        if self.value("composition") != "abscess":
            is_large = self.report.pack.phrases and self.report.calibrated and self.length >= _LEAST_MASS_MM
            return "mass" if is_large and not plural else super().noun(plural)
        self.drop("composition")
        return marked("abscesses" if plural else "abscess", self.answers["composition"])

    def attenuation(self, mean_hu: float | None) -> str:
        """The two values that `density` compares. The outline's mean could seem to contradict that word."""
        if "core_hu" not in self.terms:
            return super().attenuation(mean_hu)
        if self._is_own("density") and not self._is_own("core_hu"):  # The reader has overruled them.
            return ""
        core, reference = self.take("core_hu"), self.take("reference_hu", "adjacent liver {}")
        if not core:
            return ""
        if self.report.phase and self.report.phase_hashes:
            core += f" in the {PHASE_WORDS[self.report.phase]} phase"
        return "; ".join(filter(None, (core, reference)))

    def margin(self) -> list[str]:
        # The contour of a margin that cannot be seen well is worth saying only if it is not smooth.
        is_faint = self.value("margin_definition") == "poorly defined"
        if is_faint and self.value("margin_contour") == "smooth" and not self._is_own("margin_contour"):
            self.drop("margin_contour")
        margin = super().margin()
        # Readers expect a circumscribed margin to be smooth or lobulated.
        is_unexpected = not is_faint and self.value("margin_contour") == "irregular"
        return [words.replace(", ", " but ") for words in margin] if is_unexpected else margin

    def parts(self) -> list[str]:
        rim_enhances = "rim" in (self.value("enhancement_pattern"), self.value("arterial_hyperenhancement"))
        if rim_enhances and not self._is_own("rim"):
            self.drop("rim", "rim_phase")
        if self._has_arterial_rim_and_more():  # `_enhancement` says both.
            self.drop("rim", "rim_phase")
        return self.take_all(self.book.parts | self._qualified_parts())

    def relations(self) -> list[str]:
        """They have a sentence of their own."""
        return []

    def further(self, subject: str) -> list[str]:
        actions = [self._enhancement(), self._neighbours()]
        return [*(f"{subject} {listed(words)}" for words in actions if words), self._li_rads()]

    def key_findings(self) -> list[str]:
        names = [name for name, phrase in book.KEY_FINDINGS.items() if self.value(name) in phrase]
        if self.value("arterial_hyperenhancement") and "vascularity" in names:
            names.remove("vascularity")
        found = [marked(book.KEY_FINDINGS[name][self.value(name)], self.answers[name]) for name in names]
        if contact := book.CONTACT_NOUNS.get(self.value("vessel_contact")):
            vessels = self._vessels()
            vessel = vessels[0] if len(vessels) == 1 else "a vessel"
            answers = [
                self.answers[name] for name in ("vessel_contact", "nearby_vessels") if self.value(name)
            ]
            found.append(marked(f"{contact} {vessel}", *answers))
        return found

    def categories(self) -> list[str]:
        if not (category := self.value("li_rads")):
            return []
        words = marked(f"LI-RADS {category}", self.answers["li_rads"])
        remarks = [book.LI_RADS_MEANINGS.get(category, "")]
        unseen = [sign for name, sign in book.LI_RADS_PROVISOS.items() if not self.value(name)]
        if unseen and category in ("LR-3", "LR-4", "LR-5"):
            remarks.append(f"{listed(unseen)} not assessed")
        return [f"{words} ({'; '.join(remarks)})" if any(remarks) else words]

    def notes(self) -> list[str]:
        segments = (lesion.answers.get("segment") for lesion in self.report.kept_lesions)
        is_estimated = any(answer and answer.proposal.model and not answer.decision for answer in segments)
        return ["Segments are estimated from the liver’s outline."] * is_estimated

    def paragraphs(self) -> dict[str, str]:
        return whole_liver.paragraphs(self)

    def conclusions(self) -> list[str]:
        return whole_liver.conclusions(self)

    def distribution(self, lesions: Sequence[Answers]) -> str:
        return whole_liver.distribution(lesions)

    def burden(self) -> str:
        return whole_liver.burden(self)

    def _is_own(self, name: str) -> bool:
        return is_readers_own(self.answers.get(name))

    def _qualified_parts(self) -> dict[str, Phrase]:
        """Phrases that hold a part's qualities, such as "thin, incomplete septa"."""
        phrases: dict[str, Phrase] = {}
        if self.value("rim") in THICKNESSES and "rim" in self.left:
            when = self.take(
                "rim_phase", {str(phase): f" in the {words} phase" for phase, words in PHASE_WORDS.items()}
            )
            phrases["rim"] = {kind: f"a {kind} hyperdense rim{when}" for kind in THICKNESSES}
        if self.value("wall") in THICKNESSES and "wall" in self.left:
            uptake = self.take("wall_enhancement", {"present": "enhancing", "absent": "nonenhancing"})
            phrases["wall"] = {kind: with_article(_joined(kind, uptake, "wall")) for kind in THICKNESSES}
        if self.value("septa") == "present":
            extent = self.take("septa_extent", book.as_they_are("complete", "incomplete"))
            phrases["septa"] = {
                "present": _joined(self.take("septa_thickness", THICKNESSES), extent, "septa")
            }
        if self.value("level") == "present" and self.value("level_type") not in ("", "other"):
            phrases["level"] = {"present": f"a {self.take('level_type')} level"}
        if self.value("debris") == "present":
            place = self.take("debris_location", book.as_they_are("floating", "dependent"))
            phrases["debris"] = {"present": _joined(place, "debris")}
        if self.value("calcification") == "present":
            kind = self.take("calcification_type", CALCIFICATION_TYPES)
            parts = {
                f"{part}_calcification": {"present": words} for part, words in book.CALCIFIABLE_PARTS.items()
            }
            calcified = self.take_all(parts)
            place = f" of {listed(calcified)}" if calcified else ""
            phrases["calcification"] = {"present": _joined(kind, "calcification") + place}
        return phrases

    def _enhancement(self) -> list[str]:
        """Where two terms say one thing, the more telling one stays. A reader's own value always does."""
        pattern, arterial = self.value("enhancement_pattern"), self.value("arterial_hyperenhancement")
        enhances = self.value("enhancement") == "enhancing"
        # Without proof of uptake, these two patterns only repeat the uniformity.
        claims_uptake = (
            pattern in ("homogeneous", "heterogeneous") and self.value("enhancement") != "enhancing"
        )
        repeated = {
            "enhancement": enhances and (pattern not in ("", "none seen") or arterial in ("non-rim", "rim")),
            "enhancement_pattern": (claims_uptake and "enhancement" in self.terms) or pattern == arterial,
            "vascularity": bool(arterial),
            "washout": self.value("enhancement") == "nonenhancing" and self.value("washout") == "absent",
            "temporal_pattern": self.value("temporal_pattern") == "early uptake then washout"
            and self.value("washout") in ("present", "peripheral"),
        }
        self.drop(*(name for name, is_repeated in repeated.items() if is_repeated and not self._is_own(name)))
        if not self._has_arterial_rim_and_more():
            return self.take_all(ENHANCEMENT)
        self.said.append("rim")
        rim = marked(f"{self.value('rim')} rim", self.answers["rim"], self.answers["rim_phase"])
        both = {"non-rim": f"shows non-rim arterial hyperenhancement (inside as well as at its {rim})"}
        return self.take_all(ENHANCEMENT | {"arterial_hyperenhancement": both})

    def _has_arterial_rim_and_more(self) -> bool:
        """Said apart, a bright rim and non-rim hyperenhancement would seem to contradict each other."""
        is_arterial_rim = self.value("rim") in THICKNESSES and self.value("rim_phase") == "arterial"
        return is_arterial_rim and self.value("arterial_hyperenhancement") == "non-rim"

    def _neighbours(self) -> list[str]:
        relations = self.book.relations
        capsule = self.take("capsule_distance", {"0": "reaches the capsule"})
        capsule = capsule or self.take("capsule_distance", relations["capsule_distance"])
        gallbladder = self.take("gallbladder_adjacent", relations["gallbladder_adjacent"])
        return list(filter(None, (capsule, gallbladder, self._vessel_contact())))

    def _vessel_contact(self) -> str:
        """With several vessels, the degree of contact is that of one of them only."""
        self.take("nearby_vessels", {"none of those outlined": ""})
        contact, vessels = self.take("vessel_contact", book.CONTACT_VERBS), self._vessels()
        if not vessels:
            return contact and f"{contact} a vessel"
        named = marked(listed(vessels), self.answers["nearby_vessels"])
        self.drop("nearby_vessels")
        self.said.append("nearby_vessels")
        if contact and (len(vessels) == 1 or self.value("vessel_contact") == "near"):
            return f"{contact} {named}"
        return f"lies near {named}" + (f", and {contact} at least one of them" if contact else "")

    def _vessels(self) -> list[str]:
        names = self.answers["nearby_vessels"].values if self.value("nearby_vessels") else ()
        named = [name for name in names if name != "none of those outlined"]
        return ["a vessel" if name == "unnamed vessel" else f"the {name}" for name in named]

    def _li_rads(self) -> str:
        """The reason is the proposal's, so it is given only for that category."""
        answer = self.answers.get("li_rads")
        category = self.take("li_rads", "LI-RADS category {}")
        if not (answer and category and answer.values == answer.proposal.values and answer.proposal.evidence):
            return category
        return f"{category}: {lowered(answer.proposal.evidence).removesuffix('.')}"


def _joined(*words: str) -> str:
    """Adjectives, and last their noun."""
    *adjectives, noun = filter(None, words)
    return f"{', '.join(adjectives)} {noun}".strip()
