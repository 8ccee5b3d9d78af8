"""The coded answers of AIM annotations as the values of terms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from vst_annotator.cohort.labels.labelled import Labels, Said, term_as_asked
from vst_annotator.errors import InputError
from vst_annotator.io.aim import Annotation, CodedAnswer
from vst_annotator.io.tables.csv_files import column_key, spelling_key
from vst_annotator.packs.vocabulary import Code, Scale, Scope, Term, Value

_SCHEMES = {"SNOMED": "SCT", "SNOMEDCT": "SCT"}  # As templates spell them.
_NO = ("absent", "no")

Key = tuple[str, str]  # A code's scheme and value.


def aim_labels(annotations: Sequence[Annotation], names: Sequence[str], known: Mapping[str, Term]) -> Labels:
    """A name is that of a `known` term, which is found by its codes, or that of a template's question."""
    labels = Labels([{} for _ in annotations])
    specific = _specific_codes(known.values())
    questions = {question_name(one.question): one.question for each in annotations for one in each.answers}
    for name in names:
        term, question = known.get(column_key(name)), question_name(name)
        answers = _answers_to(term, annotations, specific) if term else []
        if term and any(values for said in answers for _, values in said):
            labels.add(term, answers)
        elif question in questions:
            given = [[_value(one) for one in _asked(each, {question})] for each in annotations]
            labels.add(*term_as_asked(name, questions[question], given))
        else:
            raise InputError(f'No annotation answers "{name}". {_choices(annotations, known, specific)}')
    return labels


def question_name(label: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", label.casefold()))


def _answers_to(term: Term, annotations: Sequence[Annotation], specific: set[Key]) -> list[list[Said]]:
    """The answers to the questions that bear the term's name, or in which its codes turn up."""
    own_codes = {key for value in term.values for key in _keys(value.codes) if key in specific}
    no = next((value for value in term.values if value.name in _NO), None) if len(term.values) == 2 else None
    if no:
        own_codes |= _keys(term.codes)
    named = {question_name(term.name), question_name(term.label)}
    coded = [(each, one) for each in annotations for one in each.answers if _key(one) in own_codes]
    if no and not any(_asked(each, named) for each in annotations):
        # A tick box, such as "calcification": it is absent where the same template was left unticked.
        (yes,) = (value for value in term.values if value is not no)
        ticked, templates = {each for each, _ in coded}, {each.template for each, _ in coded}
        if not any(_key(one) in _keys(no.codes) for _, one in coded):
            return [
                [(term.label, [yes if each in ticked else no])] if each.template in templates else []
                for each in annotations
            ]
    questions = named | {question_name(one.question) for _, one in coded}
    return [[(one.meaning, _fitting(term, one)) for one in _asked(each, questions)] for each in annotations]


def _asked(annotation: Annotation, questions: set[str]) -> list[CodedAnswer]:
    return [one for one in annotation.answers if question_name(one.question) in questions]


def _fitting(term: Term, answer: CodedAnswer) -> list[Value]:
    """By code or, as RadLex has several for some words, by name."""
    by_code = [value for value in term.values if _key(answer) in _keys(value.codes)]
    meaning = spelling_key(answer.meaning)
    return by_code or [value for value in term.values if meaning in map(spelling_key, value.spellings)]


def _specific_codes(terms: Iterable[Term]) -> set[Key]:
    """The codes that tell which term they answer, as "round" does and "present" does not."""
    uses: dict[Key, list[tuple[Term, Value]]] = defaultdict(list)
    shared = set()
    for term in terms:
        for value in term.values if term.scope is Scope.LESION else ():
            for key in _keys(value.codes):
                if term.scale is not Scale.MULTIPLE:
                    uses[key].append((term, value))
                shared.add(key)
    return {key for key in shared if len(_narrowest(uses[key])) <= 1}


def _narrowest(uses: Sequence[tuple[Term, Value]]) -> set[str]:
    """The names of those terms whose value follows from no other of them."""
    implied = {pair for _, value in uses for pair in value.broader}
    return {term.name for term, value in uses if f"{term.name}={value.name}" not in implied}


def _choices(annotations: Sequence[Annotation], known: Mapping[str, Term], specific: set[Key]) -> str:
    questions = Counter(
        name for each in annotations for name in {question_name(one.question) for one in each.answers}
    )
    terms = [
        term.name
        for term in known.values()
        if any(values for said in _answers_to(term, annotations, specific) for _, values in said)
    ]
    asked = ", ".join(f"{name} ({count})" for name, count in questions.most_common() if name)
    return (
        f"Their codes fit these terms: {', '.join(terms) or 'none'}. Their questions are: {asked or 'none'}."
    )


def _value(answer: CodedAnswer) -> Value:
    codes = (Code(*_key(answer), answer.meaning),) if answer.code and answer.scheme else ()
    return Value(answer.meaning.replace("|", "/"), codes)


def _key(answer: CodedAnswer) -> Key:
    scheme = "RADLEX" if re.fullmatch(r"RID\d+", answer.code) else re.sub(r"\W", "", answer.scheme).upper()
    return _SCHEMES.get(scheme, scheme), answer.code


def _keys(codes: Iterable[Code]) -> set[Key]:
    return {(code.scheme.upper(), code.value) for code in codes}
