"""Lesions that a TABLE gives as a box, and not as a mask."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vst_annotator.case.assembly import for_organ
from vst_annotator.case.case import Case
from vst_annotator.case.organ_type import OrganType
from vst_annotator.errors import InputError
from vst_annotator.io.tables.csv_files import Record
from vst_annotator.io.tables.table import Row, read_row
from vst_annotator.outlines.prompts import BoxPrompt, Prompt
from vst_annotator.packs.examples import MarkedRow
from vst_annotator.packs.prompting import with_prompted_lesions
from vst_annotator.packs.storage import load_pack
from vst_annotator.registry import default_pack

COLUMN = "lesion_box"


@dataclass(frozen=True)
class BoxMarks:
    indices: tuple[int, ...]  # Two opposite corners, as `vst annotate --box` takes them.

    def read(self, row: Row, roles: Sequence[str], organ: OrganType | None) -> Case:
        case = read_row(row, roles=roles, split=False, organ=organ)
        if (row.masks or row.role_masks) and case.lesions:
            raise InputError(
                "it has both a box and a lesion's mask. An organ's mask has a column of its own."
            )
        return with_outlined_lesion(replace(case, lesions=()), BoxPrompt.at_voxels(case.image, self.indices))


def with_boxes(table: Path, rows: Sequence[Row], records: Mapping[int, Record]) -> list[Row]:
    marked: list[Row] = []
    for row in rows:
        if not (text := records[row.line][COLUMN]):
            marked.append(row)
            continue
        numbers = re.split(r"[\s,;]+", text.strip("[]() "))
        if len(numbers) != 6 or not all(map(str.isdecimal, numbers)):
            raise InputError(
                f'{table.name}, line {row.line}: {COLUMN} takes the six indices I J K I J K, not "{text}".'
            )
        box = BoxMarks(tuple(map(int, numbers)))
        marked.append(MarkedRow(**vars(replace(row, lacks_mask=False)), marks=box))
    if not any(isinstance(row, MarkedRow) for row in marked):
        return marked
    # A row without either would be taken for a whole image.
    return [
        row if isinstance(row, MarkedRow) or row.masks or row.role_masks else replace(row, lacks_mask=True)
        for row in marked
    ]


def with_outlined_lesion(case: Case, prompt: Prompt) -> Case:
    pack = load_pack(default_pack())
    return with_prompted_lesions(for_organ(case, pack.organ), [prompt], pack)
