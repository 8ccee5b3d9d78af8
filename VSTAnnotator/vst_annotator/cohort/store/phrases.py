"""Finding the values of a vocabulary that a phrase means, such as "segment VII" or "no calcification"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import tidy
from vst_annotator.packs.vocabulary import Scale, Scope, Term, Value

_FILLERS = frozenset({"a", "an", "the", "of", "in", "is", "to", "with", "lesion", "lesions"})
_YES, _NO = frozenset({"yes", "present"}), frozenset({"no", "absent", "without"})
_SEGMENTS = dict(zip("12345678", ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"), strict=True))


@dataclass(frozen=True)
class ValueChoice:
    """Any one of some values of a term."""

    term: Term
    values: tuple[str, ...]


class _Fit(NamedTuple):
    """How well a phrase names a value. Fits compare as tuples, so the weightiest reason comes first."""

    spelled_out: bool  # As "shape=round".
    names_whole_term: bool  # Beside the value, it has just the words of the term's name or label.
    of_lesion: bool  # The term describes a lesion, and not the whole case.
    named_and_coded: bool
    coded: bool  # It is the value's RadLex name or ID.


@lru_cache(maxsize=4096)
def words_of(text: str) -> frozenset[str]:
    """In lower case, without fillers, and with a segment's number in Roman numerals."""
    text = tidy(text).casefold()
    text = re.sub(r"\b(segment\W+)([1-8])\b", lambda found: found[1] + _SEGMENTS[found[2]], text)
    words = frozenset(re.findall(r"[^\W_]+|[<>+]", text))
    return words - _FILLERS or words


def choose(phrase: str, terms: list[Term]) -> ValueChoice:
    """The best match for `phrase`. A tie between terms is refused, never guessed."""
    fits = [
        (fit, term, value) for term in terms for value in term.values if (fit := _fit(phrase, term, value))
    ]
    if not fits:
        raise InputError(f'The store has no term or value "{phrase}".{_suggestion(phrase, terms)}')
    best = max(fit for fit, _, _ in fits)
    found = [(term, value) for fit, term, value in fits if fit == best]
    meanings = dict.fromkeys(f"{term.name}={value.name.casefold()}" for term, value in found)
    if len(meanings) > 1:
        raise InputError(f'"{phrase}" has several meanings. Write one of: {", ".join(meanings)}.')
    # Packs may spell a value in different letter cases.
    return ValueChoice(found[0][0], tuple(dict.fromkeys(value.name for _, value in found)))


def is_known(phrase: str, terms: Iterable[Term]) -> bool:
    return any(_fit(phrase, term, value) for term in terms for value in term.values)


def number_term(name: str, terms: Iterable[Term]) -> Term:
    numbers = {term.name: term for term in terms if term.scale is Scale.NUMBER}
    for term in numbers.values():
        if words_of(name) in (words_of(term.name), words_of(term.label)):
            return term
    raise InputError(f'The store has no numeric term "{name}". There are: {", ".join(numbers) or "none"}.')


def _fit(phrase: str, term: Term, value: Value) -> _Fit | None:
    """None if the phrase does not name the value."""
    words, value_words = words_of(phrase), words_of(value.name)
    radlex = [code for code in value.codes if code.scheme == "RADLEX"]
    coded = any(words in (words_of(code.meaning), words_of(code.value)) for code in radlex)
    if value_words <= _YES | _NO:
        # The term's name alone means yes; with "no" or "without" it means no.
        says_no, is_no = bool(words & _NO), value_words <= _NO
        words, value_words = words - _YES - _NO, frozenset()
        if says_no != is_no or not words:
            return None
    name_words, label_words = words_of(term.name), words_of(term.label)
    other_words = words - value_words
    named = value_words <= words and other_words <= name_words | label_words
    if not (named or coded):
        return None
    return _Fit(
        spelled_out=_squeezed(phrase) == _squeezed(f"{term.name}={value.name}"),
        names_whole_term=named and other_words in (name_words - value_words, label_words - value_words),
        of_lesion=term.scope is Scope.LESION,
        named_and_coded=named and coded,
        coded=coded,
    )


def _squeezed(text: str) -> str:
    return text.replace(" ", "").casefold()


def _suggestion(phrase: str, terms: Iterable[Term]) -> str:
    known = {name for term in terms for value in term.value_names for name in (value, f"{term.name} {value}")}
    close = get_close_matches(phrase, sorted(known), n=3, cutoff=0.7)
    question = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
    return f"{question} Put commas between conditions; `terms` lists the terms."
