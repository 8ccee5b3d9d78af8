"""Finding the values of a vocabulary that a phrase means, such as "segment VII" or "no calcification"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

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


@lru_cache(maxsize=4096)
def words_of(text: str) -> frozenset[str]:
    text = tidy(text)
    text = re.sub(r"\b(segment\W+)([1-8])\b", lambda found: found[1] + _SEGMENTS[found[2]], text.casefold())
    words = frozenset(re.findall(r"[^\W_]+|[<>+]", text))
    return words - _FILLERS or words


def choose(phrase: str, terms: list[Term]) -> ValueChoice:
    """The best match for `phrase`. A tie between terms is refused, never guessed."""
    fits = [
        (fit, term, value) for term in terms for value in term.values if (fit := _fit(phrase, term, value))
    ]
    if not fits:
        raise InputError(f'No term in the store is "{phrase}".{_suggestion(phrase, terms)}')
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
    raise InputError(f'No number in the store is "{name}". There are: {", ".join(numbers) or "none"}.')


def _fit(phrase: str, term: Term, value: Value) -> tuple[bool, ...] | None:
    """How well the phrase names the value, best reason first; None if it does not."""
    words, name, label, own = map(words_of, (phrase, term.name, term.label, value.name))
    codes = [code for code in value.codes if code.scheme == "RADLEX"]
    coded = any(words in (words_of(code.meaning), words_of(code.value)) for code in codes)
    if own <= _YES | _NO:  # The term's name alone means yes; with "no" or "without" it means no.
        if bool(words & _NO) != (own <= _NO) or not words - _YES - _NO:
            return None
        words, own = words - _YES - _NO, frozenset()
    rest = words - own
    named = own <= words and rest <= name | label
    if not (named or coded):
        return None
    exact = named and rest in (name - own, label - own)
    spelled_out = _squeezed(phrase) == _squeezed(f"{term.name}={value.name}")
    return spelled_out, exact, term.scope is Scope.LESION, named and coded, coded


def _squeezed(text: str) -> str:
    return text.replace(" ", "").casefold()


def _suggestion(phrase: str, terms: Iterable[Term]) -> str:
    known = {name for term in terms for value in term.value_names for name in (value, f"{term.name} {value}")}
    close = get_close_matches(phrase, sorted(known), n=3, cutoff=0.7)
    question = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
    return f"{question} Put commas between conditions; `terms` lists the terms."
