"""The values in a table's cells, however they were typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from vst_annotator.io.tables.csv_files import spelling_key, tidy

# What R, pandas and spreadsheets write where there is no value.
_MISSING = re.compile(r"NA|<NA>|NULL|(?i:nan|#?n/a|#(div/0|value|ref|num|null)!|#name\?)")
# What people type there. "None" is not among them: it is an answer.
_PLACEHOLDER = re.compile(
    r"[-–—−?._/*\s]+|n\.? ?[ad]\.?|n/[da]|k\. ?a\.?|null|tbd|to ?do|unk(nown)?|missing|blank|pending"
    r"|not (available|applicable|assessed|assessable|rated|known)|cannot assess",
    re.IGNORECASE,
)
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-](?=[^\W\d_])")  # Between two words.
_YES_OR_NO = {
    **dict.fromkeys(("yes", "true", "y", "t", "1"), "yes"),
    **dict.fromkeys(("no", "false", "n", "f", "0"), "no"),
}
Spellings = dict[str, tuple[str, ...]]  # A column's values, by the text of the cell.


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or holds a mark that says so."""
    text = tidy(cell)
    return not text or bool(_MISSING.fullmatch(text) or _PLACEHOLDER.fullmatch(text))


def patient_id(cell: str) -> str:
    """It keeps its letters, on which the pseudonym rests."""
    parts = (" ".join(part.split()) for part in cell.split("|"))
    return "" if is_blank(cell) else "|".join(filter(None, parts))


def usual_spellings(column: Iterable[str], listed: Collection[str] = ()) -> Spellings:
    """Each distinct cell's values, in the spelling that the column uses most.

    `listed` are the spelling keys of a vocabulary's values. Each is a value, whatever it looks like.
    """
    cells = Counter(column)
    parts = {cell: list(filter(None, map(tidy, cell.split("|")))) for cell in cells}
    uses: Counter[str] = Counter()
    for cell, count in cells.items():
        uses.update(dict.fromkeys(parts[cell], count))
    meanings = _meanings(uses, listed)
    alike = defaultdict(list)
    for part, meaning in meanings.items():
        alike[meaning].append(part)

    def preference(part: str) -> tuple[object, ...]:
        is_letter = len(spelling_key(part)) == 1
        return spelling_key(part) in listed, not is_letter, uses[part], -len(part), part.isascii(), part

    usual = {meaning: max(spellings, key=preference) for meaning, spellings in alike.items()}
    return {
        cell: tuple(dict.fromkeys(usual[meanings[part]] for part in own if part in meanings))
        for cell, own in parts.items()
    }


def _meanings(parts: Collection[str], listed: Collection[str]) -> dict[str, str]:
    """A key for each part that is a value. The spellings of one value share theirs."""
    is_signs = any(set(part) == {"+"} for part in parts)  # Beside a plus, a minus is a value.
    keys = {
        part: spelling_key(part)
        for part in parts
        if not is_blank(part) or spelling_key(part) in listed or (is_signs and part in "-–−")
    }
    found = set(keys.values())
    words = {key for key in found if key in _YES_OR_NO and len(key) > 1}
    # Among other values, N or 1 need not mean no or yes, so only a word's own first letter joins it.
    is_yes_or_no = found <= _YES_OR_NO.keys() and (words or {"y", "n"} <= found)
    same = _YES_OR_NO if is_yes_or_no else {word[0]: word for word in words}
    same = same | dict.fromkeys("–−", "-")
    meanings = {key: same.get(key) or _JOINT.sub("", key) for key in found}
    listed_by_meaning = Counter(meanings[key] for key in found if key in listed)
    # Values that a vocabulary tells apart stay apart.
    return {
        part: key if listed_by_meaning[meanings[key]] > 1 else meanings[key] for part, key in keys.items()
    }
