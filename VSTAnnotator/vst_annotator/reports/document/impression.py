"""The impression, from facts alone: number, distribution, the largest, change. It gives no diagnosis."""

from collections.abc import Collection, Iterator, Sequence

from vst_annotator.reports import wording
from vst_annotator.reports.caveats import TOO_SMALL, caveats, size_doubt, why_undescribed
from vst_annotator.reports.document import comparison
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
    points = {
        "lesions": _lesion_point(report, lesions, whole_case),
        "features": sentences(features) if len(lesions) > 1 else "",
        "categories": sentences(where_found(lesions, lambda lesion: lesion.phraser().categories())),
        "change": comparison.change_words(report, lesions),
        "response": comparison.response_words(report, lesions),
        "case": sentences(whole_case.conclusions()),
        "candidates": _open_candidates(report),
    }
    findings = tuple(lesion.finding for lesion in lesions)
    for name, words in points.items():
        if words:
            yield Draft(IMPRESSION, f"impression.{name}", words, lesions=findings)


def _lesion_point(report: Report, lesions: Sequence[Numbered], whole_case: Phraser) -> str:
    if not lesions:
        return "No lesion is outlined. This does not exclude one."
    if wording.is_whole_image(report, lesions[0].finding):
        described = describe(report, lesions[0].finding, lesions[0].standing)
        return f"{described} This describes the image as a whole; no lesion is outlined."
    largest = largest_of(lesions)
    if len(lesions) == 1:
        features = largest.phraser().key_findings()
        having = f", with {listed(features)}" if features else ""
        return sentences([f"one {_summary(largest)}{having}", *caveats(largest.finding)])
    shared = shared_answers(lesions)
    adjectives, _ = phraser_for(report, shared).adjectives()
    noun = whole_case.noun(plural=True)
    organ = organ_of(report) if noun == "lesions" else ""
    count = " ".join(filter(None, (spelled(len(lesions)), ", ".join(adjectives.values()), organ, noun)))
    distribution = whole_case.distribution([lesion.standing for lesion in lesions])
    doubt = lowered(size_doubt(largest.finding).partition(";")[0])
    summary = _with_article(_summary(largest, unsaid=adjectives))
    return sentences(
        [
            f"{count}, {distribution}" if distribution else count,
            f"the largest (lesion {largest.number}) is {summary}",
            doubt and f"its size is in doubt: {doubt}",
            _too_small(lesions),
            whole_case.burden(),
        ]
    )


def _open_candidates(report: Report) -> str:
    """They are never counted as lesions, but a clinician must know that the count may be too low."""
    count = len(report.open_candidates)
    if not count:
        return ""
    possible = f"{spelled(count)} {'further ' * bool(report.kept_lesions)}possible lesion{'s' * (count > 1)}"
    return sentences([f"not counted: {possible} from an automatic search, which no reader has judged"])


def _too_small(lesions: Sequence[Numbered]) -> str:
    count = sum(why_undescribed(lesion.finding) == TOO_SMALL for lesion in lesions)
    subject = "all" if count == len(lesions) else f"{spelled(count)} of the {spelled(len(lesions))}"
    return f"{subject} {'is' if count == 1 else 'are'} {lowered(TOO_SMALL)}" if count else ""


def _summary(lesion: Numbered, unsaid: Collection[str] = ()) -> str:
    """Such as "24 mm hypodense, solid lesion in segment VII"."""
    phraser = lesion.phraser()
    place = lowered(phraser.place())
    before, _ = phraser.adjectives()
    adjectives = ", ".join(words for name, words in before.items() if name not in unsaid)
    size = lesion.length_words.replace("pixels", "pixel") if lesion.length else ""
    where = phraser.at(place) if place else lesion.image_words and f"({lesion.image_words})"
    parts = size, adjectives, phraser.noun(plural=False), where
    return " ".join(filter(None, parts))


def _with_article(words: str) -> str:
    """As the number at its start is spoken: "an 18 mm lesion"."""
    digits = words.split()[0].rstrip(wording.MARK)
    return f"an {words}" if digits.startswith("8") or digits in ("11", "18") else f"a {words}"
