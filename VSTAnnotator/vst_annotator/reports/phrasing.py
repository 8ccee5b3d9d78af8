"""A lesion's answers as the sentence that a radiologist would dictate.

Terms with well-known names have a place in the sentence. Any other follows it as "Label: value",
so every pack reads properly. Unremarkable values are left out.
"""

from collections import Counter
from collections.abc import Mapping

from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports import phrase_book, wording
from vst_annotator.reports.report import Answer, Finding, Report, Status
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import UNCONFIRMED
from vst_annotator.words import counted, listed


class Phraser:
    """Words each standing answer once: taking it for the sentence leaves it out of `rest`."""

    def __init__(self, report: Report, answers: Mapping[str, Answer], marks: bool) -> None:
        self._report, self._terms = report, report.terms
        self.marks = marks
        self.left = standing_answers(answers, report.terms)

    def take(self, name: str, phrase: str | Mapping[str, str] = "{}") -> str:
        """Empty, and the answer is left, if the term has no value that `phrase` can word."""
        answer = self.left.get(name)
        if not answer or not (isinstance(phrase, str) or answer.value in phrase):
            return ""
        if not (isinstance(phrase, str) or phrase[answer.value] or _is_long(self._report)):
            return ""
        del self.left[name]
        if not isinstance(phrase, str):
            return self.marked(phrase[answer.value], answer)
        is_normal = answer.value == self._terms[name].normal
        words = phrase.format(wording.value_words(self._terms[name], answer.values))
        return "" if is_normal else self.marked(words, answer)

    def take_all(self, phrases: phrase_book.Phrases) -> list[str]:
        return [words for name, phrase in phrases.items() if (words := self.take(name, phrase))]

    def rest(self, group: str | None = None) -> list[str]:
        terms = [self._terms[name] for name in self.left if group in (None, self._terms[name].group)]
        answers = [(term, self.left[term.name]) for term in terms]
        return [
            self.marked(_labelled(term, one), one)
            for term, one in answers
            if is_remarkable(self._report, term, one)
        ]

    def marked(self, words: str, answer: Answer) -> str:
        return words + UNCONFIRMED if words and self.marks and not answer.decision else words


def _is_long(report: Report) -> bool:
    """Whether the vocabulary has too many terms to dictate. A short one's were each chosen to be said."""
    return len(report.terms) > 20


def is_remarkable(report: Report, term: Term, answer: Answer) -> bool:
    if not _is_long(report):
        return answer.value != term.normal
    if term.name in phrase_book.UNSPOKEN or answer.value == term.normal:
        return False
    if term.name.endswith("_calcification_type"):
        return False
    # That a wall is not calcified says little, where the broader term already tells of calcification.
    return not (answer.value == "absent" and any(value.broader for value in term.values))


def lesion_words(report: Report, lesion: Finding, marks: bool) -> str:
    """`marks` says that the report has readers. Until then, its first line says that nothing is confirmed."""
    phraser = Phraser(report, lesion.answers, marks)
    if wording.is_whole_image(report, lesion):
        labelled = [
            phraser.marked(_labelled(report.terms[name], one), one) for name, one in phraser.left.items()
        ]
        return _sentences(labelled) or "No term could be assessed."
    if not lesion.measurements.voxel_count:
        return "An empty outline."
    place = _place(phraser)
    sentence = _description(report, lesion, phraser) + "".join(f", {words}" for words in _relations(phraser))
    sentences = [
        f"{place}: {sentence}" if place else sentence,
        "; ".join(map(wording.lowered, phraser.rest())),
    ]
    return _sentences([*sentences, *_caveats(lesion)])


def _caveats(lesion: Finding) -> list[str]:
    """Why the size is in doubt, or why most terms are missing."""
    reasons = Counter(
        one.proposal.reason for one in lesion.answers.values() if one.status is Status.NOT_ASSESSED
    )
    caveats = [why for why, count in reasons.items() if count > len(lesion.answers) / 2]
    if (size := lesion.answers.get("size")) and size.status is Status.NOT_ASSESSED:
        caveats.insert(0, size.proposal.reason)
    if any(answer.status is Status.OUT_OF_DATE for answer in lesion.answers.values()):
        caveats.append("Terms that are out of date are left out")
    return [caveat.removesuffix(".") for caveat in dict.fromkeys(caveats)]


def case_lines(report: Report) -> list[str]:
    """A line for each group of the answers on the whole case."""
    phraser, lines = Phraser(report, report.answers, bool(report.readers)), []
    for group in dict.fromkeys(report.terms[name].group for name in phraser.left):
        members = {name: one for name, one in phraser.left.items() if report.terms[name].group == group}
        known = phraser.take_all(
            {name: phrase for name, phrase in phrase_book.OF_CASE.items() if name in members}
        )
        parts = [part for part in (", ".join(known), *map(wording.lowered, phraser.rest(group))) if part]
        nothing = f"nothing remarkable in the {counted(len(members), 'term')} assessed"
        undecided = next((one for one in members.values() if not one.decision), None)
        words = "; ".join(parts) or (phraser.marked(nothing, undecided) if undecided else nothing)
        lines.append(_sentences([f"{group}: {words}" if group else words]))
    return lines


def _place(phraser: Phraser) -> str:
    main = phraser.left.get("segment")
    reached = phraser.left.pop("segments_reached", None) if main else None
    segment, lobe = phraser.take("segment", "Segment {}"), phraser.take("lobe", "{} lobe")
    if main and reached and main.value in reached.values and len(reached.values) > 1:
        others = listed(value for value in reached.values if value != main.value)
        return f"{segment}, reaching {phraser.marked(others, reached)}"
    return segment or lobe


def _description(report: Report, lesion: Finding, phraser: Phraser) -> str:
    hu = lesion.measurements.mean_hu
    pattern = phraser.left.get("enhancement_pattern")
    if pattern and not pattern.decision and pattern.value in ("homogeneous", "heterogeneous"):
        uptake = lesion.answers.get("enhancement")
        if uptake and uptake.value != "enhancing":  # Uniformity says as much, and claims no uptake.
            del phraser.left["enhancement_pattern"]
    words = {name: phraser.take(name, phrase) for name, phrase in phrase_book.ADJECTIVES.items()}
    words["noun"] = "lesion"
    if hu is not None:
        words["density" if words["density"] else "noun"] += f" ({wording.hu_words(hu)})"
    *adjectives, noun = filter(None, words.values())
    margin = ", ".join(phraser.take_all(phrase_book.MARGIN))
    parts = [f"{'an' if margin[0] in 'aeiou' else 'a'} {margin} margin"] if margin else []
    kind = (
        phraser.take("calcification_type", phrase_book.CALCIFICATIONS)
        if "calcification" in phraser.left
        else ""
    )
    parts += phraser.take_all(
        {**phrase_book.PARTS, "calcification": {"present": f"{kind} calcification".strip()}}
    )
    pieces = [wording.size_words(report, lesion, phraser.marks), ", ".join(adjectives), noun]
    return " ".join(filter(None, pieces)) + (f" with {listed(parts)}" if parts else "")


def _relations(phraser: Phraser) -> list[str]:
    distance, said = phraser.left.get("capsule_distance"), phraser.left.get("subcapsular")
    capsule = phraser.take("subcapsular", {"yes": "subcapsular", "no": ""})
    measured = phraser.take("capsule_distance", {"0": "reaching the capsule"})
    measured = measured or phraser.take("capsule_distance", "{} from the capsule")
    if distance and not (said and said.decision and not distance.decision):
        capsule = measured
    relations = [capsule, phraser.take("gallbladder_adjacent", {"yes": "next to the gallbladder", "no": ""})]
    phraser.take("nearby_vessels", {"none of those outlined": ""})
    vessels = phraser.left.get("nearby_vessels")
    # With several vessels, the degree of contact is that of one of them only.
    if (
        vessels
        and len(vessels.values) == 1
        and (contact := phraser.take("vessel_contact", phrase_book.CONTACTS))
    ):
        relations.append(f"{contact} {phraser.take('nearby_vessels', 'the {}').replace('the unnamed', 'a')}")
    return list(filter(None, relations))


def _labelled(term: Term, answer: Answer) -> str:
    if answer.value in ("present", "absent"):
        return term.label if answer.value == "present" else f"no {wording.lowered(term.label)}"
    words = wording.lowered(wording.value_words(term, answer.values))
    return words if term.label.casefold() in words.casefold().split() else f"{term.label}: {words}"


def _sentences(parts: list[str]) -> str:
    return " ".join(f"{wording.raised(part)}." for part in parts if part)
