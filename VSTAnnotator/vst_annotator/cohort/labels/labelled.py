"""Labels as a file gives them, and as a term's values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.packs.vocabulary import Scale, Term, Value

Said = tuple[str, Sequence[Value]]  # An answer in the file's words, and the term's values that it stands for.


@dataclass
class Labels:
    cells: list[dict[str, tuple[str, ...]]]  # For each lesion, the values by the term's `column_key`.
    vocabulary: dict[str, Term] = field(default_factory=dict)
    unread: list[tuple[str, str]] = field(default_factory=list)  # A term and an answer, once for each lesion.

    def add(self, term: Term, answers: Sequence[Iterable[Said]]) -> None:
        """Enter each lesion's answers. One that fits no value, or contradicts another, gives no label."""
        self.vocabulary[term.name] = term
        for cells, said in zip(self.cells, map(list, answers), strict=True):
            values = list(dict.fromkeys(value for _, fitting in said for value in fitting))
            implied = {pair for value in values for pair in value.broader}
            names = tuple(value.name for value in values if f"{term.name}={value.name}" not in implied)
            if len(names) > 1 and term.scale is not Scale.MULTIPLE:
                self.unread.append((term.name, "|".join(sorted(text for text, _ in said))))
                names = ()
            elif not names:
                self.unread += [(term.name, text) for text, _ in said]
            cells[column_key(term.name)] = names


def term_as_asked(name: str, label: str, answers: Sequence[Sequence[Value]]) -> tuple[Term, list[list[Said]]]:
    """A term that no vocabulary has, with the values that the files give it."""
    values = {value.name.casefold(): value for said in answers for value in said}
    is_multiple = any(len({value.name.casefold() for value in said}) > 1 for said in answers)
    scale = Scale.MULTIPLE if is_multiple else Scale.NOMINAL
    term = Term(name, label, scale, tuple(values[key] for key in sorted(values)))
    return term, [[(value.name, [values[value.name.casefold()]]) for value in said] for said in answers]
