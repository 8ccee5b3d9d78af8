"""The feature table: one row for each lesion, however small."""

from collections.abc import Iterator, Sequence

from vst_annotator.case.case import Case
from vst_annotator.features.cache import cached_features
from vst_annotator.features.extraction import Features
from vst_annotator.features.family import family
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import write_csv

_CENTROID = ("centroid_l_mm", "centroid_p_mm", "centroid_s_mm")
_LEADING = ("case_id", "lesion_id", "segment", "voxel_count", *_CENTROID)


def feature_columns(families: Sequence[str]) -> list[str]:
    names = [name for one in families for name in family(one).names]
    return [*_LEADING, *names, "length_unit", "missing"]


def feature_rows(case: Case, families: Sequence[str]) -> Iterator[dict[str, object]]:
    """A feature that cannot be had is an empty cell, and the column `missing` gives the reasons."""
    return (_row(cached_features(case, lesion, families)) for lesion in case.lesions)


def write_feature_table(path: PathLike, case: Case, families: Sequence[str]) -> None:
    write_csv(path, feature_columns(families), feature_rows(case, families))


def _row(features: Features) -> dict[str, object]:
    case, lesion = features.patch.case, features.patch.lesion
    centroid = (
        case.image.grid.to_world(lesion.region.centroid).tolist() if lesion.region.count else [None] * 3
    )
    return {
        **dict(zip(_LEADING, (case.id, lesion.id, lesion.name, lesion.region.count, *centroid), strict=True)),
        **features.values,
        "length_unit": "mm" if case.image.calibrated else "pixel",
        "missing": " ".join(dict.fromkeys(features.missing.values())),
    }
