"""The feature table: one row for each lesion, however small."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from vst_annotator.case.case import Case
from vst_annotator.errors import OutputError
from vst_annotator.features.cache import compute_cached
from vst_annotator.features.extraction import Features
from vst_annotator.features.family import family
from vst_annotator.features.methods import Extraction
from vst_annotator.files import require_other_file
from vst_annotator.io.tables.csv_files import write_rows

Cell = str | int | float | None
NO_LESION = "The masks hold no lesion. Name one with `roles={'lesion': 'SEGMENT'}`."
LEADING = (
    "case_id",
    "lesion_id",
    "segment",
    "voxel_count",
    "centroid_l_mm",
    "centroid_p_mm",
    "centroid_s_mm",
)


def feature_names(families: Sequence[str]) -> list[str]:
    """As a table shows them. Its record holds their settings."""
    return [name for one in families for name in family(one).plain_names]


def feature_columns(families: Sequence[str]) -> list[str]:
    return [*LEADING, *feature_names(families), "length_unit", "missing"]


def feature_rows(cases: Iterable[Case], families: Sequence[str]) -> list[list[Cell]]:
    """A feature that cannot be had is an empty cell, and the column `missing` gives the reasons."""
    lesions = [Features(case, lesion) for case in cases for lesion in case.lesions]
    compute_cached(lesions, families)
    names = [name for one in families for name in family(one).names]
    return [_row(features, names) for features in lesions]


def require_output(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before the work, what `write_feature_table` must not write."""
    if path.suffix.lower() != ".csv" or path.is_dir():
        raise OutputError(f"Features are written as CSV, so the name must end in .csv, unlike {path}.")
    require_other_file(path, inputs)


def write_feature_table(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[Cell]], families: Sequence[str]
) -> None:
    """The table, and beside it the record of its settings."""
    names = feature_names(families)
    first = columns.index(names[0])
    write_rows(path, columns, rows, numbers=slice(first, first + len(names)))
    Extraction.of(families).write_beside(path)


def _row(features: Features, names: Sequence[str]) -> list[Cell]:
    case, lesion = features.patch.case, features.patch.lesion
    region = lesion.region
    centroid: list[Cell] = case.image.grid.to_world(region.centroid).tolist() if region.count else [None] * 3
    return [
        *(case.id, lesion.id, lesion.name, region.count),
        *centroid,
        *map(features.values.get, names),
        "mm" if case.image.calibrated else "pixel",
        " ".join(dict.fromkeys(features.missing.values())),
    ]
