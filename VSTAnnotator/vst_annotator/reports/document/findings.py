"""The findings: the organ, each lesion or group of like lesions, and the readers' comments."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from vst_annotator.packs.vocabulary import Scale
from vst_annotator.reports import wording
from vst_annotator.reports.caveats import TOO_SMALL, has_stale_terms, size_doubt, why_undescribed
from vst_annotator.reports.document import candidates, comparison
from vst_annotator.reports.document.lesions import Numbered, grouped, shared_answers
from vst_annotator.reports.document.model import FINDINGS, Draft
from vst_annotator.reports.phrasing import Answers, describe, phraser_for
from vst_annotator.reports.report import Report, Status
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import (
    BREAK,
    MARK,
    lesion_numbers,
    lowered,
    sentences,
    some_lesions,
    spelled,
    with_marks,
)
from vst_annotator.words import listed, raised

MOST_PLACED = 8  # Each lesion of a group this large is given its own place and size.


def findings(report: Report, lesions: Sequence[Numbered]) -> Iterator[Draft]:
    paragraphs = phraser_for(report, standing_answers(report.answers, report.terms)).paragraphs()
    is_unread = not any(answer.decision for answer in report.answers.values())
    of_case = [
        Draft(FINDINGS, f"case.{group}", words, group and f"{group}:", is_unread=is_unread)
        for group, words in paragraphs.items()
    ]
    # The organ comes before its lesions, and its surroundings after them.
    yield from of_case[:1]
    if not lesions and not report.open_candidates:
        yield Draft(FINDINGS, "lesions", "No lesion is outlined.")
    for group in grouped(lesions):
        words = lesion_paragraph(group[0]) if len(group) == 1 else _group_paragraph(report, group)
        members = tuple(one.finding for one in group)
        is_unread = not any(answer.decision for one in members for answer in one.answers.values())
        yield Draft(FINDINGS, f"lesion.{members[0].id}", words, _label(group), members, is_unread)
    if report.open_candidates:
        yield Draft(FINDINGS, "candidates", candidates.finding_words(report), "Possible lesions:")
    if gone := comparison.gone_words(report):
        yield Draft(FINDINGS, "gone", gone)
    yield from of_case[1:]


def lesion_paragraph(lesion: Numbered) -> str:
    report, finding = lesion.report, lesion.finding
    words = describe(report, finding, lesion.standing, lesion.image_words, comparison.earlier_words(lesion))
    unseen = [name for name, answer in finding.answers.items() if answer.status is Status.CANNOT_ASSESS]
    cannot = sentences(f"{report.terms[name].label} cannot be assessed" for name in unseen)
    return " ".join(filter(None, (words, cannot, *finding.notes)))


def where_found(lesions: Sequence[Numbered], features: Callable[[Numbered], list[str]]) -> list[str]:
    """Such as "washout and a rim in lesion 2". Features that the same lesions have are said together."""
    having: dict[str, list[int]] = {}
    unconfirmed = set()
    for lesion in lesions:
        for feature in features(lesion):
            words = with_marks(feature, False)
            having.setdefault(words, []).append(lesion.number)
            if MARK in feature:
                unconfirmed.add(words)
    by_lesions: dict[tuple[int, ...], list[str]] = {}
    for words, numbers in having.items():
        by_lesions.setdefault(tuple(numbers), []).append(words + MARK * (words in unconfirmed))
    return [f"{listed(words)} in {some_lesions(numbers)}" for numbers, words in by_lesions.items()]


def _label(group: Sequence[Numbered]) -> str:
    if wording.is_whole_image(group[0].report, group[0].finding):
        return ""
    if len(group) > MOST_PLACED:  # The appendix has their numbers.
        return "Further lesions:"
    return f"{raised(lesion_numbers(lesion.number for lesion in group))}."


def _group_paragraph(report: Report, group: Sequence[Numbered]) -> str:
    """What all have in common, and what only some have. A few are listed, a line each."""
    shared = shared_answers(group)
    phraser = phraser_for(report, shared, group[0].length)
    phraser.exact_place()
    common = raised(phraser.description(spelled(len(group)), plural=True))
    is_listed = len(group) <= MOST_PLACED
    members = [f"– {sentences([_member_words(lesion)])}" for lesion in group if is_listed]
    places = [] if is_listed else [_size_range(group), comparison.courses(group)]
    exceptions = where_found(group, lambda lesion: _own_features(lesion, shared))
    if reason := why_undescribed(group[0].finding):
        common = f"{common[:-1]}, {lowered(reason)}." if reason == TOO_SMALL else f"{common} {reason}."
    said = [*places, *_counts(group, shared), "; ".join(exceptions), *_doubts(group)]
    return BREAK.join([f"{common} {sentences(said)}".strip(), *members])


def _member_words(lesion: Numbered) -> str:
    size = wording.size_words(lesion.report, lesion.finding).replace("pixel", "pixels")
    facts = size, comparison.earlier_words(lesion), lowered(lesion.phraser().place())
    image = f" ({lesion.image_words})" if lesion.image_words else ""
    return f"lesion {lesion.number}: {', '.join(filter(None, facts))}{image}"


def _doubts(group: Sequence[Numbered]) -> list[str]:
    """Such as "cut by the edge of the image: lesions 17 and 26"."""
    numbers: dict[str, list[int]] = {}
    for lesion in group:
        finding = lesion.finding
        doubts = (
            size_doubt(finding),
            "out of date" * has_stale_terms(finding),
            *finding.notes,
        )
        for doubt in filter(None, doubts):
            numbers.setdefault(doubt.removesuffix("."), []).append(lesion.number)
    return [f"{doubt}: {some_lesions(some)}" for doubt, some in numbers.items()]


def _size_range(group: Sequence[Numbered]) -> str:
    lengths = sorted(lesion.length for lesion in group)
    span = " to ".join(dict.fromkeys(map(wording.length_words, (lengths[0], lengths[-1]))))
    mark = MARK * any(lesion.long_axis.open for lesion in group)
    return f"they measure {span}{mark} {wording.length_unit(group[0].report)}"


def _counts(group: Sequence[Numbered], shared: Answers) -> Iterator[str]:
    """Such as "six lie in segment II and two in V", for the terms that the phrase book has counted."""
    phraser = group[0].phraser()
    for name in phraser.book.summed_up:
        term, place = phraser.terms.get(name), phraser.book.place.get(name)
        answers = [lesion.standing[name] for lesion in group if name in lesion.standing]
        is_said = len(group) <= MOST_PLACED if place else name in shared
        if is_said or not (term and answers) or term.scale is Scale.NUMBER:
            continue
        counter = Counter(value for answer in answers for value in answer.values)
        counts = {value: spelled(counter[value]) for value in term.value_names if value in counter}
        missing = len(group) - len(answers)
        if isinstance(place, str):
            (value, count), *others = counts.items()
            parts = [f"{count} {'lies' if count == 'one' else 'lie'} in {place.replace('{}', value)}"]
            words = listed(parts + [f"{count} in {value}" for value, count in others])
        else:
            words = f"{term.label}: {listed(f'{count} {value}' for value, count in counts.items())}"
        unknown = f"; {spelled(missing)} could not be {'placed' if place else 'assessed'}" * bool(missing)
        yield wording.marked(words, *answers) + unknown


def _own_features(lesion: Numbered, shared: Answers) -> list[str]:
    """What is abnormal in a lesion, and not said of its whole group."""
    whole = lesion.phraser()
    own = {name: one for name, one in lesion.standing.items() if name not in shared}
    phraser = phraser_for(lesion.report, own)
    key_findings = [words for words in phraser.key_findings() if words in whole.key_findings()]
    phraser.left = {name: one for name, one in phraser.left.items() if whole.is_abnormal(name)}
    features = list(dict.fromkeys([*key_findings, *phraser.parts()]))
    phraser.description("")
    return features + [lowered(words) for words in phraser.rest()]


def comments(report: Report) -> Iterator[Draft]:
    """Each is a passage of its own, so that no rewording or grouping can lose it."""
    subjects = [("", "", report.answers)]
    for number, lesion in enumerate(report.lesions, 1):
        name = f" on {'outline' if lesion.dismissed else 'lesion'} {number}"
        subjects.append((lesion.id, "" if wording.is_whole_image(report, lesion) else name, lesion.answers))
    for lesion_id, subject, answers in subjects:
        for name, answer in answers.items():
            if (decision := answer.decision) and decision.comment and not decision.out_of_date:
                label = f"Comment by {decision.reader}{subject} ({report.terms[name].label}):"
                yield Draft(FINDINGS, f"comment.{lesion_id}.{name}", decision.comment, label, is_comment=True)
