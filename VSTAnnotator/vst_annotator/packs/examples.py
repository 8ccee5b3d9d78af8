"""What training is given: lesions as features, with what a reader said of them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vst_annotator.case.assembly import image_hash
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.islands import are_one_lesion, islands
from vst_annotator.case.organ_type import OrganType
from vst_annotator.case.patients import patient_key, without_issuer
from vst_annotator.errors import InputError, VSTError
from vst_annotator.features.cache import cached_features
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.io.tables.table import NO_MASK, Row, read_row
from vst_annotator.packs.for_workers import PackTicket, worker_pack
from vst_annotator.packs.image_kind import ImageKind
from vst_annotator.packs.organ_finding import with_found_organ
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.subject import Subject

# Like `map`: results come in order, and the function and items can be sent to other processes.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
_MOST_LISTED = 5


@dataclass(frozen=True, eq=False)
class Example:
    """One reader's reading of one lesion. Readings that share a `lesion` are pooled."""

    lesion: str  # Tells this outline from all others, of any case.
    patient: str  # Examples that share one are never split between training and testing.
    features: Mapping[str, float]
    labels: Mapping[str, tuple[str, ...]]  # By term; absent or empty where unlabelled.
    reader: str = ""
    fold: str = ""
    kind: ImageKind | None = None
    origin: str = ""  # Where a user finds it, for messages: "labels.csv, line 12".
    outline: str = ""  # The hash of its voxels.
    unscored: frozenset[str] = frozenset()  # Terms whose labels are learned from, but count in no figure.
    line: int = 0  # In its table, if it came from one. Unlike a case's ID, it names nobody.
    organ: str = ""  # The organ that was outlined around the lesion, if any.
    image_hash: str = ""
    patient_key: str = ""  # Empty where no source says who the patient is.
    case_id: str = ""
    lesion_id: str = ""
    # By term, what a pack proposed, if one was asked. It is never a label.
    proposed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def marks(self) -> set[str]:
        return marks_of(self.outline, self.image_hash, self.patient_key)

    @property
    def kept_marks(self) -> set[str]:
        """For a new pack. Small outlines of different patients can be equal, so the image is preferred."""
        return marks_of("" if self.image_hash else self.outline, self.image_hash, self.patient_key)


class Marks(Protocol):
    """What points out a lesion that has no mask file. It is hashable."""

    def read(self, row: Row, roles: Sequence[str], organ: OrganType | None) -> Case:
        """The row's case, with that one lesion."""


@dataclass(frozen=True)
class MarkedRow(Row):
    marks: Marks = field(kw_only=True)
    origin: str = ""  # Where a user finds it, if that is no line of a table.


def marks_of(outline: str, image_hash: str, patient_key: str) -> set[str]:
    """Short hashes that a pack keeps, to know a lesion that it learned from even under a new outline."""
    patient = patient_key and hashlib.sha256(without_issuer(patient_key).encode()).hexdigest()
    return {digest[:12] for digest in (outline, image_hash, patient) if digest}


@dataclass(frozen=True)
class _Measured:
    outline: str
    image_hash: str
    patient_key: str
    features: dict[str, float]
    kind: ImageKind
    organ: str
    lesion_id: str
    proposed: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class _Question:
    """The terms to ask of a pack, in a form that can be sent to workers."""

    pack: PackTicket
    terms: tuple[str, ...]

    def put_to(self, case: Case, lesion: Lesion) -> tuple[dict[str, float], dict[str, tuple[str, ...]]]:
        """The features and the proposals, as `annotate` makes them."""
        pack = worker_pack(self.pack)
        subject = Subject(with_found_organ(case, pack), pack).of(lesion)
        asked = set(map(column_key, self.terms))
        proposed = {name: subject.proposal(name).values for name in pack.terms if column_key(name) in asked}
        return subject.features.values, proposed


def examples_of_rows(
    rows: Sequence[Row],
    terms: Sequence[str],
    families: Sequence[str],
    *,
    roles: Sequence[str] = (),
    split: bool = True,
    organ: OrganType | None = None,
    table: str = "The table",
    map_rows: Mapper = map,
    pack: Pack | None = None,
) -> list[Example]:
    """An example per labelled row of a TABLE. Rows that differ only in their reader are measured once.

    A row is one lesion, so a mask that falls into several is refused, unless `split` is false.
    A `pack` is asked for its proposals, and the features are those that it needs.
    """
    for term in terms:
        if not rows[0].has(term):
            raise InputError(
                f'{table} has no column "{term}". It has: {", ".join(rows[0].cells) or "no terms"}.'
            )
    rows = [row for row in rows if any(map(row.values, terms))]
    _refuse(f"{_origin(table, row)}: {NO_MASK}" for row in rows if row.lacks_mask)
    _refuse(
        f"{_origin(table, row)}: there is no {path}."
        for row in rows
        for path in row.paths
        if not path.exists()
    )
    asked = _Question(PackTicket.of(pack), tuple(terms)) if pack else None
    distinct = {_source(row): row for row in reversed(rows)}
    results = map_rows(
        partial(_measure, tuple(families), tuple(roles), split, organ, asked), list(distinct.values())
    )
    measured = dict(zip(distinct, list(results), strict=True))
    faulty = (
        row for row in rows if distinct[_source(row)] is row and isinstance(measured[_source(row)], str)
    )
    _refuse(f"{_origin(table, row)}: {measured[_source(row)]}" for row in faulty)
    found = [measured[_source(row)] for row in rows]
    return [
        Example(
            lesion=f"{row.case_id}/{one.outline}/{row.image}",
            patient=patient,
            features=one.features,
            labels={term: row.values(term) for term in terms},
            reader=row.reader,
            fold=row.fold,
            kind=one.kind,
            origin=_origin(table, row),
            outline=one.outline,
            line=row.line,
            organ=one.organ,
            image_hash=one.image_hash,
            patient_key=patient_key(row.patient_id) or one.patient_key,
            case_id=row.case_id,
            lesion_id=one.lesion_id,
            proposed=one.proposed,
        )
        for row, one, patient in zip(rows, found, _patients(rows, found), strict=True)
    ]


def _source(row: Row) -> tuple[object, ...]:
    marks = row.marks if isinstance(row, MarkedRow) else None
    masks = tuple(row.role_masks), row.mask_labels
    return row.paths, masks, row.phase, row.pixel_mm, row.series, row.frame, marks


def _origin(table: str, row: Row) -> str:
    return row.origin if isinstance(row, MarkedRow) and row.origin else f"{table}, line {row.line}"


def _measure(
    families: tuple[str, ...],
    roles: tuple[str, ...],
    split: bool,
    organ: OrganType | None,
    asked: _Question | None,
    row: Row,
) -> _Measured | str:
    """A fault comes back as its message, so that all are listed together."""
    try:
        if isinstance(row, MarkedRow):
            case = row.marks.read(row, roles, organ)
        else:
            case = read_row(row, roles=roles, split=False, organ=organ)
        lesion = _only_lesion(case, split)
        features, proposed = (
            asked.put_to(case, lesion) if asked else (cached_features(case, lesion, families).values, {})
        )
    except VSTError as error:
        return str(error)
    outlined_organ = case.organ_type.name if case.organ else ""
    kind = ImageKind.of(case, lesion)
    return _Measured(
        lesion.region.digest,
        image_hash(case.image),
        case.patient_key,
        features,
        kind,
        outlined_organ,
        lesion.id,
        proposed,
    )


def _only_lesion(case: Case, split: bool) -> Lesion:
    lesions = [lesion for lesion in case.lesions if lesion.region.count]
    if not lesions:
        raise InputError("its mask outlines no lesion.")
    if len(lesions) > 1:
        names = ", ".join(lesion.name for lesion in lesions[:_MOST_LISTED])
        raise InputError(f"a row is one lesion, but its mask has several lesion segments ({names}).")
    if split and not are_one_lesion(parts := islands(lesions[0].region), case.image.grid):
        raise InputError(
            f"a row is one lesion, but its mask has {len(parts)} separate islands. Give each lesion a row "
            "and a mask of its own, or use `split=False` if they are one."
        )
    return lesions[0]


def _patients(rows: Sequence[Row], found: Sequence[_Measured]) -> list[str]:
    """Rows that share a patient, a case, an image or all features are one patient's, however indirectly."""
    nodes: dict[tuple[str, object], int] = {}
    links = [
        (index, len(rows) + nodes.setdefault(key, len(nodes)))
        for index, (row, one) in enumerate(zip(rows, found, strict=True))
        for key in (
            ("patient", row.patient_id.casefold()),
            ("header", without_issuer(one.patient_key)),
            ("case", row.case_id),
            ("image", row.image),
            ("pixels", one.image_hash),
            ("copy", one.features and hash(tuple(one.features.values()))),
        )
        if key[1]
    ]
    size = len(rows) + len(nodes)
    graph = coo_array((np.ones(len(links)), np.array(links, int).reshape(-1, 2).T), (size, size))
    groups = connected_components(graph, directed=False)[1][: len(rows)].tolist()
    names: dict[int, str] = {}
    for group, row in zip(groups, rows, strict=True):
        names[group] = min(names.get(group, row.case_id), row.case_id)
    return [names[group] for group in groups]


def _refuse(faults: Iterator[str]) -> None:
    """Training on fewer cases than were listed would go unnoticed, so any fault stops it."""
    if listed := list(faults):
        more = len(listed) - _MOST_LISTED
        raise InputError("\n".join(listed[:_MOST_LISTED]) + (f"\nAnd {more} more." if more > 0 else ""))
