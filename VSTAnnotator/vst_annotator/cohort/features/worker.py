"""Rows of a TABLE, as a worker measures them: several at a time, since small lesions are mostly overhead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vst_annotator.case.case import Case
from vst_annotator.case.modality import parse_modality
from vst_annotator.case.role_options import RoleOption, parse_role
from vst_annotator.cohort.running import cause_of
from vst_annotator.errors import InputError
from vst_annotator.features.table import NO_LESION, Cell, feature_rows
from vst_annotator.io.tables.table import Row, read_row

Outcome = list[list[Cell]] | str  # A row for each lesion, or the cause of the failure.
_HELD_VOXELS = 1 << 24  # The images that wait in memory, beside the latest.


@dataclass(frozen=True)
class Request:
    families: tuple[str, ...]  # With the tags of their settings.
    roles: tuple[str, ...] = ()
    split: bool = True
    modality: str | None = None

    def __post_init__(self) -> None:
        """Refuse now what every row would fail for."""
        if self.modality:
            parse_modality(self.modality)
        for text in self.roles:
            parse_role(RoleOption.parse(text).role)

    def read(self, row: Row) -> Case:
        # Features need no pseudonym for the patient.
        case = read_row(
            replace(row, patient_id=""), roles=self.roles, split=self.split, modality=self.modality
        )
        if not case.lesions:
            raise InputError(NO_LESION)
        return case


def measure_rows(request: Request, rows: Mapping[str, Row]) -> dict[str, Outcome]:
    """The outcome of each row, under its key."""
    outcomes: dict[str, Outcome] = {}
    waiting: dict[str, Case] = {}
    held = 0
    for number, (key, row) in enumerate(rows.items(), 1):
        try:
            waiting[key] = request.read(row)
            held += waiting[key].image.voxels.size
        except Exception as error:  # noqa: BLE001 (whatever one case raises, the others must finish)
            outcomes[key] = cause_of(error)
        if held > _HELD_VOXELS or number == len(rows):
            outcomes.update(zip(waiting, _measured(list(waiting.values()), request.families), strict=True))
            waiting, held = {}, 0
    return outcomes


def _measured(cases: Sequence[Case], families: Sequence[str]) -> list[Outcome]:
    """Each lesion's row ends in its case's notes."""
    try:
        rows = iter(feature_rows(cases, families))
    except Exception as error:  # noqa: BLE001 (measuring the cases one by one finds the one at fault)
        return [cause_of(error)] if len(cases) == 1 else [_measured([case], families)[0] for case in cases]
    return [[[*next(rows), " ".join(case.notes)] for _ in case.lesions] for case in cases]
