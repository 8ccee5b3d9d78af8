"""Features of a lesion, of cases and of a cohort."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vst_annotator.api.inputs import Names, Roles, require_own, role_texts
from vst_annotator.arguments import checked
from vst_annotator.case.assembly import whole_image
from vst_annotator.case.case import Case, Lesion
from vst_annotator.cohort.features import run as cohort_features
from vst_annotator.cohort.features.run import FeatureSummary
from vst_annotator.cohort.features.worker import Request
from vst_annotator.features import extraction
from vst_annotator.features.extraction import DEFAULT_FAMILIES, Features
from vst_annotator.features.family import asked_families, with_settings
from vst_annotator.features.methods import Extraction
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.features.table import feature_columns, feature_rows
from vst_annotator.files import PathLike
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.data_frames import data_frame

if TYPE_CHECKING:
    import pandas


@checked
def extract_features(
    case: Case, lesion: Lesion, families: Names = DEFAULT_FAMILIES, settings: FeatureSettings | None = None
) -> Features:
    """Compute the features of one lesion.

    Args:
        case: From `read_case`.
        lesion: One of `case.lesions`.
        families: The names of feature families, or of sets such as "paper1".
        settings: Binning, resampling, filters and so on.

    Returns:
        The Features: `values` by name, and in `missing` the reason for each that has none.

    Example:
        >>> features = vst.extract_features(case, case.lesions[0], ["intensity", "shape"])
        >>> 0.8 < features.values["shape_sphericity"] < 1
        True
    """
    require_own(lesion, case)
    chosen, settings = _families(families), settings or DEFAULT_SETTINGS
    with_settings(chosen, settings)  # Refuses settings that none of them takes.
    return extraction.extract_features(case, lesion, chosen, settings)


@checked
def feature_table(
    cases: Case | Iterable[Case], families: Names = DEFAULT_FAMILIES, settings: FeatureSettings | None = None
) -> "pandas.DataFrame":
    """Tabulate features with a row for each lesion, as `vst features` does. Needs pandas.

    Args:
        cases: One case or several. One without any outline is measured as a whole image. For a cohort
            that does not fit in memory, see `run_features`.
        families: The names of feature families, or of sets such as "paper1".
        settings: Binning, resampling, filters and so on.

    Returns:
        A column for each feature. One that cannot be had is NaN, and the column `missing` says why.
        `attrs["methods"]` describes the extraction in sentences.

    Example:
        >>> vst.feature_table(case, "shape")["shape_sphericity"].between(0.7, 1).tolist()
        [True, True]
    """
    chosen = _configured(families, settings)
    listed = [cases] if isinstance(cases, Case) else cases
    outlined = (case if case.lesions or case.anatomy else whole_image(case) for case in listed)
    return _feature_frame(feature_columns(chosen), feature_rows(outlined, chosen), Extraction.of(chosen))


@checked
def run_features(
    table: PathLike,
    output: PathLike,
    families: Names = DEFAULT_FAMILIES,
    settings: FeatureSettings | None = None,
    *,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    modality: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    minutes: float = 30,
    on_progress: Callable[[FeatureSummary], None] | None = None,
) -> FeatureSummary:
    """Write the features of every lesion of a table, as `vst features` does. A second run resumes the first.

    A row that is bad, crashes or hangs is listed in the FeatureSummary and in a file, and the run goes on.

    Args:
        table: A table with `case_id`, `image` and `mask`. Its other columns are carried along.
        output: The CSV to write. Its settings, its failures and the run's progress are kept beside it.
        families: The names of feature families, such as "ibsi", or of sets such as "paper1".
        settings: Binning, resampling, filters and so on.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.
        roles: What each segment is, as in `read_case`.
        split: Whether each island of a lesion segment is a lesion of its own.
        modality: That of every image, as in `read_case`.
        jobs: Processes. By default, one for each core.
        scheduler: The address of a Dask cluster to run on.
        minutes: A case that takes longer is stopped.
        on_progress: Called with the FeatureSummary so far, as rows finish.

    Returns:
        The FeatureSummary.

    Example:
        >>> vst.run_features("lesions.csv", "features.csv", "ibsi", vst.FeatureSettings(bin_width=25), jobs=1)
        <FeatureSummary of 30 rows: 30 computed, 0 up to date, 0 failed>
    """
    return cohort_features.run_features(
        Path(table),
        Path(output),
        Request(_configured(families, settings), tuple(role_texts(roles)), split, modality),
        renaming=columns,
        jobs=jobs,
        scheduler=scheduler,
        minutes=minutes,
        on_progress=on_progress or (lambda summary: None),
    )


@checked
def feature_stability(
    table: PathLike,
    families: Names = DEFAULT_FAMILIES,
    settings: FeatureSettings | None = None,
    *,
    disturb: int = 0,
    seed: int = 0,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> "pandas.DataFrame":
    """Give each feature's ICC between outlines of the same lesion, as `vst stability` does. Needs pandas.

    Args:
        table: A table with `case_id`, `image` and `mask`. Rows with one `case_id` are its readers' outlines.
        families: The names of feature families, such as "ibsi", or of sets such as "paper1".
        settings: Binning, resampling, filters and so on.
        disturb: How many disturbed copies of each outline to add. With some, one reader is enough.
        seed: Fixes the disturbances.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.
        roles: What each segment is, as in `read_case`.
        split: Whether each island of a lesion segment is a lesion of its own.
        jobs: Processes. By default, one for each core.
        scheduler: The address of a Dask cluster to run on.

    Returns:
        A row for each feature, with its `icc`, the 95% interval, and the numbers of `lesions` and `outlines`.
        `attrs["failures"]` has the line, the case and the cause of each case that was left out.

    Example:
        >>> stability = vst.feature_stability("lesions.csv", "shape", disturb=3, jobs=1)
        >>> stability.loc[0, ["feature", "lesions", "outlines"]].to_dict()
        {'feature': 'shape_voxel_volume_mm3', 'lesions': 30, 'outlines': 120}
    """
    from vst_annotator.cohort.features import stability

    request = Request(_configured(families, settings), tuple(role_texts(roles)), split)
    found = stability.feature_stability(
        Path(table), request, disturb, seed, jobs, scheduler, renaming=columns
    )
    frame = _feature_frame(stability.COLUMNS, found.rows, found.extraction)
    frame.attrs["failures"] = found.failures
    return frame


def _families(names: Names) -> tuple[str, ...]:
    return asked_families(names if isinstance(names, str) else ",".join(names))


def _configured(families: Names, settings: FeatureSettings | None) -> tuple[str, ...]:
    return with_settings(_families(families), settings or DEFAULT_SETTINGS)


def _feature_frame(
    columns: Sequence[str], rows: Iterable[Sequence[object]], record: Extraction
) -> "pandas.DataFrame":
    frame = data_frame(columns, (dict(zip(columns, row, strict=True)) for row in rows))
    frame.attrs["methods"] = record.methods
    return frame
