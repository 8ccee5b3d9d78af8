"""Several studies: a table of cases, and one patient's follow-up."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from vst_annotator.api.inputs import DEFAULT_PACK, Names, PackLike, Roles, load_pack, role_texts
from vst_annotator.arguments import checked
from vst_annotator.cohort.batch import run as batch
from vst_annotator.cohort.batch.run import Summary
from vst_annotator.cohort.follow_up import changes
from vst_annotator.cohort.follow_up.changes import FollowUp
from vst_annotator.cohort.follow_up.table import read_pairs
from vst_annotator.files import PathLike
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.reports import formats
from vst_annotator.reports.report import Pair, Report


@checked
def run_batch(
    table: PathLike,
    output: PathLike,
    pack: PackLike = DEFAULT_PACK,
    *,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    modality: str | None = None,
    exports: Names = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    minutes: float = 30,
    on_progress: Callable[[Summary], None] | None = None,
) -> Summary:
    """Annotate every case of a table, as `vst batch` does. A second run does only what is new or changed.

    A case that is bad, crashes or hangs is listed in the Summary and in failures.csv, and the run goes on.

    Args:
        table: A table with `case_id`, `image` and `mask`.
        output: The folder for reports/ and lesions.csv.
        pack: A name, a path or a Pack.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.
        roles: What each segment is, as in `read_case`.
        split: Whether each island of a lesion segment is a lesion of its own.
        modality: That of every image, as in `read_case`.
        exports: Formats to write beside the JSON, such as "ttl".
        jobs: Cases at a time. By default, one for each core.
        scheduler: The address of a Dask cluster to run on.
        minutes: A case that takes longer is stopped.
        on_progress: Called with the Summary so far, after each case.

    Returns:
        The Summary.

    Example:
        >>> vst.run_batch("lesions.csv", "cohort", "lung-nodule-ct", jobs=1)
        <Summary of 30 cases: 30 computed, 0 up to date, 0 kept as reviewed, 0 failed>
    """
    return batch.run_batch(
        table,
        output,
        load_pack(pack),
        renaming=columns,
        roles=role_texts(roles),
        split=split,
        modality=modality,
        exports=[exports] if isinstance(exports, str) else exports,
        jobs=jobs,
        scheduler=scheduler,
        minutes=minutes,
        on_progress=on_progress or (lambda summary: None),
    )


@checked
def follow_up(
    reports: Iterable[Report | PathLike], *, pairs: PathLike | Mapping[str, Sequence[Pair]] | None = None
) -> FollowUp:
    """Follow one patient's lesions from study to study, as `vst follow-up` does.

    Args:
        reports: One for each study, or their files. Dates put them in order; without dates, give the earliest
            first. A report that stores a confirmed comparison brings its earlier studies along.
        pairs: The corrected table of pairs, or by a report's ID its pairs with the study before. Other
            studies are compared by the pairs that a reader confirmed, or else by proposed ones.

    Returns:
        The FollowUp.

    Example:
        >>> baseline = vst.Reading(report, "Dr A")
        >>> baseline.choose_targets([report.lesions[0].id])
        >>> result = vst.follow_up([baseline.report, vst.annotate(case)])
        >>> result.to_frame()["course"].tolist()
        ['stable', 'stable']
        >>> earlier, current = result.confirm("Dr A")
        >>> print(vst.follow_up([current]).assessments[-1].response)
        stable disease
    """
    opened = [one if isinstance(one, Report) else formats.read_report(one) for one in reports]
    if isinstance(pairs, str | os.PathLike):
        return changes.follow_up(opened, read_pairs(pairs, changes.follow_up(opened)))
    return changes.follow_up(opened, pairs)
