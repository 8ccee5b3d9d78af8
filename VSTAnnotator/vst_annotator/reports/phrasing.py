"""Answers as the sentences that a radiologist would dictate.

The pack's phrase book gives terms their places in the sentence. Any other follows it as "Label: value",
so every pack reads properly. Unremarkable values are left out.

Accepting a proposal changes no word: it only takes the proposal's mark away. So no phrase may depend on
whether an answer is decided, only on its value or on `is_readers_own`.
"""

from collections.abc import Mapping, Sequence

from vst_annotator.packs.phrase_book import Phrase, PhraseBook
from vst_annotator.packs.vocabulary import Scope, Term
from vst_annotator.registry import PHRASERS
from vst_annotator.reports import wording
from vst_annotator.reports.caveats import at_least, caveats
from vst_annotator.reports.report import Answer, Finding, Report
from vst_annotator.reports.size import AXIS_TERMS, asks_for_axis, stated_axes
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import lowered, marked, sentences
from vst_annotator.words import listed, raised, with_article

Answers = Mapping[str, Answer]

_MOST_DICTATED_TERMS = 20
_MOST_BEFORE_THE_NOUN = 2


class Phraser:
    """Words each standing answer once: taking it for a sentence leaves it out of `rest`.

    An organ whose terms modify one another registers a subclass, with its own `BOOK`.
    """

    BOOK = PhraseBook()

    def __init__(self, report: Report, standing: Answers, length: float = 0.0) -> None:
        """`length` is the lesion's long axis, where the answers are those of one lesion."""
        self.length = length
        self.report, self.terms = report, report.terms
        self.book = phrase_book(report)
        self.answers = standing
        self.left = dict(standing)
        self.said: list[str] = []  # The terms that gave words, in order.

    def description(self, lead: str, mean_hu: float | None = None, plural: bool = False) -> str:
        """Such as "24 × 20 mm hypodense lesion (35 HU). It is round, with a thin rim." `lead` comes first."""
        before, after = self.adjectives()
        noun, attenuation = self.noun(plural), self.attenuation(mean_hu)
        if attenuation and self.book.hu_after in before:
            before[self.book.hu_after] += f" ({attenuation})"
        elif attenuation:
            noun += f" ({attenuation})"
        subject = "each" if plural else "it"
        words = " ".join(filter(None, (lead, ", ".join(before.values()), noun)))
        if after:
            words += f". {raised(subject)} is {listed(after)}"
        if parts := [*self.margin(), *self.parts()]:
            joint = ", with" if after else ", each with" if plural else " with"
            words += f"{joint} {listed(parts)}"
        first, further = ", ".join([words, *self.relations()]), self.further(subject)
        return f"{first}. {sentences([*further, '; '.join(map(lowered, self.rest()))])}".strip()

    def place(self) -> str:
        return ", ".join(self.take_all(self.book.place))

    def exact_place(self) -> str:
        """For a lesion's own paragraph. An organ may add to `place` there."""
        return self.place()

    def at(self, place: str) -> str:
        """The words of `place` as they follow the noun."""
        return f"({place})"

    def adjectives(self) -> tuple[dict[str, str], list[str]]:
        """Those before the noun, by term, and those after it."""
        taken = [(name, self.take(name, phrase)) for name, phrase in self.book.adjectives.items()]
        said = [(name, words) for name, words in taken if words]
        return dict(said[:_MOST_BEFORE_THE_NOUN]), [words for _, words in said[_MOST_BEFORE_THE_NOUN:]]

    def noun(self, plural: bool) -> str:
        return plural_of(self.book.noun) if plural else self.book.noun

    def attenuation(self, mean_hu: float | None) -> str:
        """What stands in brackets. `mean_hu` is that of the whole outline."""
        return "" if mean_hu is None else f"mean {wording.hu_words(mean_hu)}"

    def margin(self) -> list[str]:
        words = ", ".join(self.take_all(self.book.margin))
        return [with_article(f"{words} margin")] if words else []

    def parts(self) -> list[str]:
        """What the lesion is "with", after its margin."""
        return self.take_all(self.book.parts)

    def relations(self) -> list[str]:
        return self.take_all(self.book.relations)

    def further(self, subject: str) -> list[str]:
        """Sentences after the first, each beginning with `subject`."""
        return []

    def key_findings(self) -> list[str]:
        """What the impression repeats of a lesion, as nouns that read well before "in lesion 2"."""
        return []

    def categories(self) -> list[str]:
        """A lesion's classes in reporting systems, for the impression. With one, it is never grouped."""
        return []

    def paragraph(self, group: str) -> str:
        """The answers on the whole case that stand under one heading."""
        names = [name for name in self.left if self.terms[name].group == group]
        if not names:
            return "Not assessed."
        known = self.take_all({name: phrase for name, phrase in self.book.of_case.items() if name in names})
        normal = [
            marked(labelled(self.terms[name], self.answers[name]), self.answers[name]) for name in names
        ]
        return sentences([", ".join(known), *self.rest(group)]) or sentences(normal)

    def paragraphs(self) -> dict[str, str]:
        """The findings on the whole case, by heading."""
        groups = (term.group for term in self.terms.values() if term.scope is Scope.CASE)
        return {group: self.paragraph(group) for group in dict.fromkeys(groups)}

    def conclusions(self) -> list[str]:
        """What the impression repeats of the whole case: all that is not normal."""
        abnormal = [(self.terms[name], one) for name, one in self.answers.items() if self.is_abnormal(name)]
        return [marked(labelled(term, answer), answer) for term, answer in abnormal]

    def distribution(self, lesions: Sequence[Answers]) -> str:
        """Where several lesions lie, in words that follow "7 lesions". It is asked of the whole case."""
        return ""

    def burden(self) -> str:
        """A sentence on how much of the organ several lesions take up."""
        return ""

    def notes(self) -> list[str]:
        """The organ's own small print."""
        return []

    def value(self, name: str) -> str:
        """Empty if the term has no standing answer."""
        return self.answers[name].value if name in self.answers else ""

    def is_abnormal(self, name: str) -> bool:
        return bool(self.value(name) and self.terms[name].normal not in ("", self.value(name)))

    def take(self, name: str, phrase: Phrase = "{}") -> str:
        """Empty, and the answer is left, if the term has no value that `phrase` can word."""
        if not (answer := self.left.get(name)):
            return ""
        term = self.terms[name]
        if isinstance(phrase, str):
            is_normal = answer.value == term.normal
            words = "" if is_normal else phrase.replace("{}", wording.value_words(term, answer.values))
        elif answer.value in phrase and (phrase[answer.value] or _may_leave_unsaid(self.report)):
            words = phrase[answer.value]
        else:
            return ""
        del self.left[name]
        if words:
            self.said.append(name)
        return marked(words, answer)

    def take_all(self, phrases: Mapping[str, Phrase]) -> list[str]:
        return [words for name, phrase in phrases.items() if (words := self.take(name, phrase))]

    def drop(self, *names: str) -> None:
        """Leave terms out, as another says as much."""
        for name in names:
            self.left.pop(name, None)

    def rest(self, group: str | None = None) -> list[str]:
        answers = [(self.terms[name], answer) for name, answer in self.left.items()]
        return [
            marked(labelled(term, answer), answer)
            for term, answer in answers
            if group in (None, term.group) and is_remarkable(self.report, term, answer)
        ]


def phraser_for(report: Report, standing: Answers, length: float = 0.0) -> Phraser:
    return _phraser_class(report)(report, standing, length)


def phrase_book(report: Report) -> PhraseBook:
    phrases = report.pack.phrases
    return phrases if isinstance(phrases, PhraseBook) else _phraser_class(report).BOOK


def phraser_name(report: Report) -> str:
    """The default serves a pack that declares no phrases: terms with its names read as they do there."""
    phrases = report.pack.phrases
    return "" if isinstance(phrases, PhraseBook) else phrases or next(iter(PHRASERS))


def _phraser_class(report: Report) -> type[Phraser]:
    return PHRASERS.get(phraser_name(report), Phraser)


def _is_long(report: Report) -> bool:
    """Whether the vocabulary has too many terms to dictate. A short one's were each chosen to be said."""
    return len(report.terms) > _MOST_DICTATED_TERMS


def _may_leave_unsaid(report: Report) -> bool:
    """A book that was written for another pack may not silence a term of a short vocabulary."""
    return bool(report.pack.phrases) or _is_long(report)


def is_readers_own(answer: Answer | None) -> bool:
    """Whether a reader gave a value that was not proposed."""
    return bool(answer and answer.decision and set(answer.values) != set(answer.proposal.values))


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
    """The terms that put words into a lesion's sentences, in their order. Without a lesion, all that can."""
    if lesion is None:
        book = phrase_book(report)
        names = [*book.place, "size", *book.lesion_phrases, *([] if _is_long(report) else report.terms)]
    else:
        phraser = phraser_for(report, standing_answers(lesion.answers, report.terms))
        phraser.exact_place()
        phraser.said.append("size")  # Always stated, from the outline or by a reader.
        phraser.description("")
        left = phraser.left.items()
        names = phraser.said + [name for name, one in left if is_remarkable(report, report.terms[name], one)]
    terms = (report.terms.get(name) for name in dict.fromkeys(names))
    return tuple(term.name for term in terms if term and term.scope is Scope.LESION)


def lesion_words(report: Report, lesion: Finding, marks: bool) -> str:
    """All that is said of one lesion. With `marks`, each word that is still a proposal has an asterisk."""
    standing = standing_answers(lesion.answers, report.terms)
    return wording.with_marks(describe(report, lesion, standing), marks)


def describe(report: Report, lesion: Finding, standing: Answers, image: str = "", earlier: str = "") -> str:
    """A lesion's sentences. `image` says where to find it, and `earlier` what it measured before."""
    if wording.is_whole_image(report, lesion):
        answers = [marked(labelled(report.terms[name], one), one) for name, one in standing.items()]
        return sentences([*(answers or ["no term could be assessed"]), *caveats(lesion)])
    if not lesion.measurements.voxel_count:
        return "An empty outline."
    phraser = phraser_for(report, standing, stated_axes(report, lesion)[0].length or 0.0)
    phraser.drop(*(name for axis, name in AXIS_TERMS.items() if asks_for_axis(report, lesion, axis)))
    place = phraser.exact_place()
    place = f"{place} ({image})" if place and image else place or (image and f"at {image}")
    size = at_least(lesion) + wording.size_words(report, lesion)
    words = phraser.description(size, lesion.measurements.mean_hu)
    first = f"{place}: {words}" if place else words
    return f"{raised(first)} {sentences([earlier, *caveats(lesion)])}".strip()


def labelled(term: Term, answer: Answer) -> str:
    """For a term that no phrase book places."""
    if answer.value in ("present", "absent"):
        return term.label if answer.value == "present" else f"no {lowered(term.label)}"
    words = lowered(wording.value_words(term, answer.values))
    return words if term.label.casefold() in words.casefold().split() else f"{term.label}: {words}"


def plural_of(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"
