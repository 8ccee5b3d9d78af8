"""A lesion's answers as the sentence that a radiologist would dictate.

The pack's phrase book gives terms their places in the sentence. Any other follows it as "Label: value",
so every pack reads properly. Unremarkable values are left out.
"""

from collections import Counter
from collections.abc import Mapping

from vst_annotator.packs.phrase_book import Phrase, PhraseBook
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.registry import PHRASERS
from vst_annotator.reports import wording
from vst_annotator.reports.report import Answer, Finding, Report, Status
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import UNCONFIRMED
from vst_annotator.words import counted, listed, raised, with_article

_MOST_DICTATED_TERMS = 20


class Phraser:
    """Words each standing answer once: taking it for the sentence leaves it out of `rest`.

    An organ whose terms modify one another registers a subclass, with its own `BOOK`.
    """

    BOOK = PhraseBook()

    def __init__(self, report: Report, answers: Mapping[str, Answer], marks: bool) -> None:
        self._report, self._terms = report, report.terms
        self.book = phrase_book(report)
        self.answers = answers
        self.marks = marks
        self.left = standing_answers(answers, report.terms)
        self.said: list[str] = []  # The terms that gave words, in order.

    def place(self) -> str:
        return ", ".join(self.take_all(self.book.place))

    def parts(self) -> list[str]:
        """What the lesion is "with", after its margin."""
        return self.take_all(self.book.parts)

    def relations(self) -> list[str]:
        return self.take_all(self.book.relations)

    def take(self, name: str, phrase: Phrase = "{}") -> str:
        """Empty, and the answer is left, if the term has no value that `phrase` can word."""
        if not (answer := self.left.get(name)):
            return ""
        term = self._terms[name]
        if isinstance(phrase, str):
            is_normal = answer.value == term.normal
            words = "" if is_normal else phrase.replace("{}", wording.value_words(term, answer.values))
        elif answer.value in phrase and (phrase[answer.value] or _may_leave_unsaid(self._report)):
            words = phrase[answer.value]
        else:
            return ""
        del self.left[name]
        if words:
            self.said.append(name)
        return self.marked(words, answer)

    def drop(self, name: str) -> None:
        """Leave a term out, as another says as much."""
        self.left.pop(name, None)
        if name in self.said:
            self.said.remove(name)

    def take_all(self, phrases: Mapping[str, Phrase]) -> list[str]:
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


def phrase_book(report: Report) -> PhraseBook:
    phrases = report.pack.phrases
    return phrases if isinstance(phrases, PhraseBook) else _phraser_class(report).BOOK


def _phraser_class(report: Report) -> type[Phraser]:
    """The default serves a pack that declares no phrases: terms with its names read as they do there."""
    phrases = report.pack.phrases
    if isinstance(phrases, PhraseBook):
        return Phraser
    return PHRASERS.get(phrases or next(iter(PHRASERS)), Phraser)


def _is_long(report: Report) -> bool:
    """Whether the vocabulary has too many terms to dictate. A short one's were each chosen to be said."""
    return len(report.terms) > _MOST_DICTATED_TERMS


def _may_leave_unsaid(report: Report) -> bool:
    """A book that was written for another pack may not silence a term of a short vocabulary."""
    return bool(report.pack.phrases) or _is_long(report)


def is_remarkable(report: Report, term: Term, answer: Answer) -> bool:
    if answer.value == term.normal:
        return False
    if term.name in phrase_book(report).unspoken and _may_leave_unsaid(report):
        return False
    if not _is_long(report):
        return True
    # That a wall is not calcified says little, where the broader term already tells of calcification.
    return not (answer.value == "absent" and any(value.broader for value in term.values))


def sentence_terms(report: Report, lesion: Finding | None = None) -> tuple[str, ...]:
    """The terms that put words into a lesion's sentence, in its order. Without a lesion, all that can.

    Of a short vocabulary, those that follow as "Label: value" count too.
    """
    if lesion is None:
        book = phrase_book(report)
        names, others = [*book.place, "size", *book.lesion_phrases], list(report.terms)
    else:
        phraser = _phraser_class(report)(report, lesion.answers, marks=False)
        _first_sentence(report, lesion, phraser)
        left = phraser.left.items()
        names = phraser.said
        others = [name for name, answer in left if is_remarkable(report, report.terms[name], answer)]
    names += [] if _is_long(report) else others
    terms = (report.terms.get(name) for name in dict.fromkeys(names))
    return tuple(term.name for term in terms if term and term.scope is Scope.LESION)


def lesion_words(report: Report, lesion: Finding, marks: bool) -> str:
    """`marks` says that the report has readers. Until then, its first line says that nothing is confirmed."""
    phraser = _phraser_class(report)(report, lesion.answers, marks)
    if wording.is_whole_image(report, lesion):
        labelled = [
            phraser.marked(_labelled(report.terms[name], one), one) for name, one in phraser.left.items()
        ]
        return _sentences(labelled) or "No term could be assessed."
    if not lesion.measurements.voxel_count:
        return "An empty outline."
    sentence = _first_sentence(report, lesion, phraser)
    rest = "; ".join(map(wording.lowered, phraser.rest()))
    return _sentences([sentence, rest, *_caveats(lesion)])


def _first_sentence(report: Report, lesion: Finding, phraser: Phraser) -> str:
    place = phraser.place()
    sentence = ", ".join([_description(report, lesion, phraser), *phraser.relations()])
    return f"{place}: {sentence}" if place else sentence


def _description(report: Report, lesion: Finding, phraser: Phraser) -> str:
    """Such as "24 × 20 mm round, hypodense (35 HU) lesion with a smooth margin and septa"."""
    book, hu = phraser.book, lesion.measurements.mean_hu
    in_brackets = "" if hu is None else f" ({wording.hu_words(hu)})"
    phraser.said.append("size")  # Always stated, from the outline or by a reader.
    adjectives = {name: phraser.take(name, phrase) for name, phrase in book.adjectives.items()}
    noun = book.noun
    if adjectives.get(book.hu_after):
        adjectives[book.hu_after] += in_brackets
    else:
        noun += in_brackets
    margin = ", ".join(phraser.take_all(book.margin))
    parts = [with_article(f"{margin} margin")] if margin else []
    parts += phraser.parts()
    size = wording.size_words(report, lesion, phraser.marks)
    pieces = [size, ", ".join(filter(None, adjectives.values())), noun]
    return " ".join(filter(None, pieces)) + (f" with {listed(parts)}" if parts else "")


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
            {name: phrase for name, phrase in phraser.book.of_case.items() if name in members}
        )
        parts = [part for part in (", ".join(known), *map(wording.lowered, phraser.rest(group))) if part]
        nothing = f"nothing remarkable in the {counted(len(members), 'term')} assessed"
        undecided = next((one for one in members.values() if not one.decision), None)
        words = "; ".join(parts) or (phraser.marked(nothing, undecided) if undecided else nothing)
        lines.append(_sentences([f"{group}: {words}" if group else words]))
    return lines


def _labelled(term: Term, answer: Answer) -> str:
    if answer.value in ("present", "absent"):
        return term.label if answer.value == "present" else f"no {wording.lowered(term.label)}"
    words = wording.lowered(wording.value_words(term, answer.values))
    return words if term.label.casefold() in words.casefold().split() else f"{term.label}: {words}"


def _sentences(parts: list[str]) -> str:
    return " ".join(f"{raised(part)}." for part in parts if part)
