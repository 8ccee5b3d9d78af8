"""The impression, from facts alone: number, distribution, the largest, change. It gives no diagnosis."""

from collections.abc import Collection, Iterator, Sequence

from vst_annotator.reports import wording
from vst_annotator.reports.caveats import TOO_SMALL, at_least, caveats, doubts, why_undescribed
from vst_annotator.reports.document import candidates, comparison
from vst_annotator.reports.document.examination import organ_of
from vst_annotator.reports.document.findings import where_found
from vst_annotator.reports.document.lesions import Numbered, largest_of, shared_answers
from vst_annotator.reports.document.model import IMPRESSION, Draft
from vst_annotator.reports.phrasing import Phraser, describe, phraser_for
from vst_annotator.reports.report import Report
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import lowered, sentences, spelled
from vst_annotator.words import listed


def impression(report: Report, lesions: Sequence[Numbered]) -> Iterator[Draft]:
    whole_case = phraser_for(report, standing_answers(report.answers, report.terms))
    features = where_found(lesions, lambda lesion: lesion.phraser().key_findings())
    categories = where_found(lesions, lambda lesion: lesion.phraser().categories())
    is_several = len(lesions) > 1
    points = {
        "response": comparison.response_words(report, lesions),
        "change": comparison.change_words(report, lesions),
        "lesions": _lesion_point(report, lesions, whole_case),
        "features": sentences(features) * is_several,
        "categories": sentences(categories) * is_several,
        "outlines": _doubted_outlines(lesions),
        "candidates": candidates.impression_words(report),
        "case": sentences(whole_case.conclusions()),
    }
    if not report.pairing:  # A response leads, but a baseline does not.
        points["response"] = points.pop("response")
    findings = tuple(lesion.finding for lesion in lesions)
    for name, words in points.items():
        if words:
            yield Draft(IMPRESSION, f"impression.{name}", words, lesions=findings)


def _lesion_point(report: Report, lesions: Sequence[Numbered], whole_case: Phraser) -> str:
    if not lesions:
        return "" if report.open_candidates else "No lesion is outlined. This does not exclude one."
    if wording.is_whole_image(report, lesions[0].finding):
        described = describe(report, lesions[0].finding, lesions[0].standing)
        return f"{described} This describes the image as a whole; no lesion is outlined."
    largest = largest_of(lesions)
    if len(lesions) == 1:
        features = largest.phraser().key_findings()
        having = f", with {listed(features)}" if features else ""
        count = "solitary" if largest.phraser().value("lesion_load") == "solitary" else "one"
        if count == "solitary":
            count = wording.marked(count, largest.standing["lesion_load"])
        summary = f"{count} {_summary(largest)}{having}"
        return sentences([summary, *largest.phraser().categories(), *caveats(largest.finding)])
    shared = shared_answers(lesions)
    adjectives, _ = phraser_for(report, shared).adjectives()
    noun = whole_case.noun(plural=True)
    organ = organ_of(report) if noun == "lesions" else ""
    count = " ".join(filter(None, (spelled(len(lesions)), ", ".join(adjectives.values()), organ, noun)))
    distribution = whole_case.distribution([lesion.standing for lesion in lesions])
    return sentences(
        [
            f"{count}, {distribution}" if distribution else count,
            _largest(largest, said=adjectives),
            _too_small(lesions),
            whole_case.burden(),
        ]
    )


def _doubted_outlines(lesions: Sequence[Numbered]) -> str:
    """A size rests on its outline unless a reader measured it. A clinician may read only the impression."""
    numbers = [one.number for one in lesions if doubts(one.finding) and not one.long_axis.reader]
    if not numbers:
        return ""
    if len(numbers) == 1:
        return f"The outline of lesion {numbers[0]} is in doubt, and so is its size."
    return f"The outlines of {wording.some_lesions(numbers)} are in doubt, and so are their sizes."


def _too_small(lesions: Sequence[Numbered]) -> str:
    count = sum(why_undescribed(lesion.finding) == TOO_SMALL for lesion in lesions)
    subject = "all" if count == len(lesions) else f"{spelled(count)} of the {spelled(len(lesions))}"
    return f"{subject} {'is' if count == 1 else 'are'} {lowered(TOO_SMALL)}" if count else ""


def _summary(lesion: Numbered) -> str:
    """Such as "24 mm hypodense, solid lesion in segment VII"."""
    phraser = lesion.phraser()
    before, _ = phraser.adjectives()
    size = lesion.length_words.replace("pixels", "pixel") if lesion.length else ""
    return " ".join(
        filter(None, (size, ", ".join(before.values()), phraser.noun(plural=False), _where(lesion)))
    )


def _largest(lesion: Numbered, said: Collection[str]) -> str:
    """`said` names the terms whose adjectives were said of all the lesions."""
    before, _ = lesion.phraser().adjectives()
    adjectives = [words for name, words in before.items() if name not in said]
    size = f"measures {at_least(lesion.finding)}{lesion.length_words} {_where(lesion)}".strip()
    kind = f"is {listed(adjectives)}{',' * (len(adjectives) > 1)} and " if adjectives else ""
    return f"the largest, lesion {lesion.number}, {kind}{size}"


def _where(lesion: Numbered) -> str:
    phraser = lesion.phraser()
    place = lowered(phraser.place())
    return phraser.at(place) if place else lesion.image_words and f"({lesion.image_words})"
