"""Where the header of a DICOM radiograph disagrees with what a pack sees in its image. No file is changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from vst_annotator.case.assembly import whole_image
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case
from vst_annotator.io.dicom.files import read_header, refusing_damage
from vst_annotator.organs.radiograph.body_parts import can_agree, is_known
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term, Value

ATTRIBUTES = {"BodyPartExamined": "Body Part Examined", "ViewPosition": "View Position"}
RADIOGRAPHS = ("CR", "DX", "RG")


class HeaderVerdict(StrEnum):
    AGREES = "agrees"
    DISAGREES = "disagrees"
    NOT_JUDGED = "not judged"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class HeaderCheck:
    file: Path
    verdict: HeaderVerdict
    attribute: str = ""
    header: str = ""
    image: str = ""
    probability: float | None = None
    reason: str = ""  # The evidence, or why there is no verdict.


def check_header(path: Path, pack: Pack, least_probability: float = 0.8) -> list[HeaderCheck]:
    """One comparison for each attribute; a single one for a file that is no readable radiograph."""
    try:
        header = read_header(path)
        with refusing_damage(path):
            modality = str(header.get("Modality") or "")
            stated = {title: str(header.get(key) or "").strip() for key, title in ATTRIBUTES.items()}
        if modality not in RADIOGRAPHS:
            return [
                HeaderCheck(path, HeaderVerdict.NOT_JUDGED, reason=f"Its modality is {modality or 'empty'}.")
            ]
        case = whole_image(read_case(path))
    except InputError as error:
        return [HeaderCheck(path, HeaderVerdict.UNREADABLE, reason=str(error))]
    subject = Subject(case, pack).of(case.lesions[0])
    ranked = list(HeaderVerdict).index
    return [
        min(_comparisons(path, title, text, subject, least_probability), key=lambda c: ranked(c.verdict))
        for title, text in stated.items()
    ]


def _comparisons(path: Path, title: str, text: str, subject: Subject, least: float) -> Iterator[HeaderCheck]:
    """By each term that has a value for what the header says, and last that none has."""
    for term in subject.pack.terms.values():
        if text and any(_fits(value, text) for value in term.values):
            said = subject.proposal(term.name)
            verdict, reason = _judged(term, said, text, least)
            yield HeaderCheck(path, verdict, title, text, said.value, said.probability, reason)
    reason = "The pack has no value for what the header says." if text else "The header leaves it empty."
    yield HeaderCheck(path, HeaderVerdict.NOT_JUDGED, title, text, reason=reason)


def _judged(term: Term, said: Proposal, text: str, least: float) -> tuple[HeaderVerdict, str]:
    seen = [value for value in term.values if value.name in said.values]
    if not seen:
        return HeaderVerdict.NOT_JUDGED, said.reason
    if any(_fits(value, text) for value in seen):
        return HeaderVerdict.AGREES, said.evidence
    # Of a value such as "others", nobody can say that it rules out a knee.
    if is_known(text) and not any(is_known(name) for value in seen for name in value.spellings):
        return HeaderVerdict.NOT_JUDGED, f'It is not known what "{said.value}" takes in.'
    if said.probability is not None and said.probability < least:
        return HeaderVerdict.NOT_JUDGED, f"The pack is less than {least:.0%} sure."
    return HeaderVerdict.DISAGREES, said.evidence


def _fits(value: Value, text: str) -> bool:
    return any(can_agree(name, text) for name in value.spellings)
