"""The public Python calls. Each checks its arguments, and runs the code that the commands and the panel run.

docs/api.md is generated from these docstrings, and the tests run their examples.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vst_annotator.arguments import checked, require_within
from vst_annotator.case.assembly import whole_image
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.cohort.batch import run as batch
from vst_annotator.cohort.batch.run import Summary
from vst_annotator.cohort.features import run as cohort_features
from vst_annotator.cohort.features.run import FeatureSummary
from vst_annotator.cohort.features.worker import Request
from vst_annotator.cohort.follow_up import changes
from vst_annotator.cohort.follow_up.changes import FollowUp
from vst_annotator.cohort.follow_up.table import read_pairs
from vst_annotator.cohort.training import (
    Learners,
    Progress,
    gather,
    recipe_for_pack,
    recipe_of,
    row_mapper,
    table_summary,
)
from vst_annotator.errors import ArgumentError, InputError
from vst_annotator.features import extraction
from vst_annotator.features.extraction import DEFAULT_FAMILIES, Features
from vst_annotator.features.family import asked_families, with_settings
from vst_annotator.features.methods import Extraction
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.features.table import feature_columns, feature_rows
from vst_annotator.files import PathLike
from vst_annotator.io import cases as case_reader
from vst_annotator.io.cases import ImageLike
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.data_frames import data_frame
from vst_annotator.io.tables.summary import TableSummary
from vst_annotator.outlines import refining
from vst_annotator.outlines.forces import Force
from vst_annotator.outlines.prompts import AxisPrompt as AxisPrompt
from vst_annotator.outlines.prompts import BoxPrompt as BoxPrompt
from vst_annotator.outlines.prompts import PointPrompt as PointPrompt
from vst_annotator.outlines.prompts import Prompt
from vst_annotator.outlines.threshold import ThresholdSettings
from vst_annotator.packs import prompting, storage
from vst_annotator.packs.figures import Figures
from vst_annotator.packs.folds import method_of
from vst_annotator.packs.outlining import outliner_of
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.problems import learning_problems, require_problems, unscored
from vst_annotator.packs.prompting import PromptedOutline
from vst_annotator.registry import default_pack
from vst_annotator.reports import annotation, formats
from vst_annotator.reports.data_frames import answer_frame, lesion_frame
from vst_annotator.reports.report import Pair, Report
from vst_annotator.review.given_axes import with_given_axes
from vst_annotator.review.session import Reading as Reading  # Public as it is.

if TYPE_CHECKING:
    import pandas

PackLike = PathLike | Pack
Roles = Mapping[str, float | str | Iterable[float | str]] | Iterable[str]
Names = str | Iterable[str]
DEFAULT_PACK = default_pack()


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` gives: the new `pack`, and its `figures`."""

    pack: Pack
    figures: Figures

    def __repr__(self) -> str:
        return f"<Training of the pack {self.pack.folder}>\n{self.figures!r}"


@checked
def read_case(
    image: ImageLike,
    masks: ImageLike | Iterable[ImageLike] = (),
    *,
    roles: Roles = (),
    role_masks: Mapping[str, ImageLike] | None = None,
    pack: PackLike | None = None,
    split: bool = True,
    phase: str | None = None,
    phase_images: Mapping[str, ImageLike] | Iterable[str] | None = None,
    case_id: str | None = None,
    spacing_mm: Iterable[float] | None = None,
    pixel_mm: float | None = None,
    series: str | None = None,
    frame: int | None = None,
    modality: str | None = None,
    patient_id: str | None = None,
    study_date: date | str | None = None,
) -> Case:
    """Make a Case from an image and its masks, each a path, a SimpleITK image or a NumPy array.

    An array is indexed (slice, row, column), as `SimpleITK.GetArrayFromImage` gives it. Its axes are taken
    to run towards the patient's head, back and left, and the Case notes that. Sides and segments rest on
    this, so give a file or a SimpleITK image where you have one. Arrays are copied.

    Args:
        image: NRRD, NIfTI, MetaImage, a picture, a DICOM file or folder, or an image in memory.
        masks: One or several label maps, segmentations or folders of masks. An array must have the shape in
            which the image was stored. Those in memory are called "mask1", "mask2", by their place.
        roles: What each segment is, as `{"liver": 1, "lesion": [2, 3]}` or `["liver=1", "lesion=2"]`.
            A segment is a label value, a name, or "*" for every label left. Where there are several masks,
            put one's name in front: "mask2:1". Named segments and a single label need no role.
        role_masks: Further masks by role. Every segment of one has that role.
        pack: The pack whose organ the roles belong to. Give it if it declares roles of its own. Without it,
            the organ is the one that the roles name, or the liver, until `annotate` is given a pack.
        split: Whether each island of a lesion segment is a lesion of its own.
        phase: "unenhanced", "arterial", "portal" or "delayed". Terms that need it are not assessed without.
        phase_images: Other phases of the study, as `{"arterial": image}` or `["arterial=FILE"]`. Where
            that holds several, add the series or the frame: "study:2.1".
        case_id: The case's name in reports. By default, a hash of the image.
        spacing_mm: The voxel size of an array, in the order of its axes. A volume must have one.
        pixel_mm: The pixel size of a picture that has none. Without it, lengths are in pixels.
        series: Which series of a DICOM folder, if it holds several.
        frame: Which frame of a 4D volume, and of its mask, from 1.
        modality: "CT", "MR", "PT", "US" and so on, where the file does not say. Only a CT gets terms in HU.
        patient_id: Who the patient is, where the file does not say. Reports hold a pseudonym of it.
        study_date: The study's date, as "2024-03-31", where the file has none. Reports hold it shifted.

    Returns:
        The Case, with its lesions from the largest to the smallest.

    Example:
        >>> case = vst.read_case("ct.nrrd", "seg.nrrd", roles={"liver": 1, "lesion": 2}, phase="portal")
        >>> len(case.lesions)
        2
        >>> import SimpleITK as sitk
        >>> ct, seg = (sitk.GetArrayFromImage(sitk.ReadImage(name)) for name in ("ct.nrrd", "seg.nrrd"))
        >>> len(vst.read_case(ct, seg == 2, spacing_mm=(2.5, 0.8, 0.8)).lesions)
        2
    """
    return case_reader.read_case(
        image,
        masks,
        roles=_role_texts(roles),
        role_masks=role_masks,
        organ=None if pack is None else load_pack(pack).organ,
        split=split,
        phase=phase,
        phase_images=phase_images,
        case_id=case_id,
        spacing_mm=None if spacing_mm is None else tuple(spacing_mm),
        pixel_mm=pixel_mm,
        series=series,
        frame=frame,
        modality=modality,
        patient_id=patient_id,
        study_date=study_date,
    )


@checked
def load_pack(name_or_path: PackLike) -> Pack:
    """Load a pack, once for many cases. Every call that takes a pack also takes its name or its path.

    Args:
        name_or_path: "liver-ct", "lung-nodule-ct", "radiograph", or a pack's folder. Write "./liver-ct"
            for a folder that has a built-in name.

    Returns:
        The Pack. Its models are read when they are first used.

    Example:
        >>> vst.load_pack("liver-ct").terms["density"].value_names
        ('hypodense', 'isodense', 'hyperdense')
    """
    return name_or_path if isinstance(name_or_path, Pack) else storage.load_pack(name_or_path)


@checked
def annotate(case: Case, pack: PackLike = DEFAULT_PACK, *, jobs: int = 1) -> Report:
    """Propose every term of a pack, for the case and for each of its lesions.

    Args:
        case: From `read_case`.
        pack: A name, a path or a Pack.
        jobs: Has no effect: one case takes less time than processes take to start. See `run_batch`.

    Returns:
        The Report. A term that the image cannot show has no value, and its proposal gives the `reason`.

    Example:
        >>> report = vst.annotate(case, "liver-ct")
        >>> density = report.lesions[0].answers["density"]
        >>> density.value, str(density.status)
        ('hypodense', 'proposed')
        >>> "HU" in density.proposal.evidence
        True
    """
    require_within("jobs", jobs, 1)
    return with_given_axes(annotation.annotate(case, load_pack(pack)), case)


@checked
def write_report(
    report: Report, path: PathLike, case: Case | None = None, *, identified: bool = False
) -> None:
    """Write a report, whole or not at all.

    A file that holds a reader's work is replaced only by a later state of the same, unsigned report.

    Args:
        report: From `annotate`, `read_report` or a Reading.
        path: Its extension picks the format: .json, .ttl, .rdf, .jsonld, .csv, .html, .pdf, .txt, .dcm
            or .pdf.dcm.
        case: The report's case. DICOM and the key images of a page need it.
        identified: Whether to write the patient's name and ID and the true date, which come from the `case`.
            Otherwise all formats but DICOM hold only pseudonyms and shifted dates.

    Example:
        >>> vst.write_report(report, "report.html", case)
    """
    formats.write_report(report, path, case, identified)


@checked
def read_report(path: PathLike) -> Report:
    """Read a report back. Text, pages and tables cannot be read.

    Args:
        path: A .json, .ttl, .rdf, .jsonld or .dcm file.

    Returns:
        The Report, with all its proposals and decisions.

    Example:
        >>> vst.write_report(report, "report.ttl")
        >>> vst.read_report("report.ttl") == report
        True
    """
    return formats.read_report(path)


@checked
def lesion_table(reports: Report | Iterable[Report]) -> "pandas.DataFrame":
    """Tabulate reports with a row for each lesion, as a .csv report does. Needs pandas.

    Args:
        reports: One report or several.

    Returns:
        The measurements, and for each term its value, `TERM_probability` and `TERM_status`. A term that is
        not assessed is NaN. Each row repeats the answers on the whole case.

    Example:
        >>> vst.lesion_table(report)[["density", "density_status"]].iloc[0].tolist()
        ['hypodense', 'proposed']
    """
    return lesion_frame([reports] if isinstance(reports, Report) else list(reports))


@checked
def answer_table(reports: Report | Iterable[Report]) -> "pandas.DataFrame":
    """Tabulate reports with a row for each term of each lesion, and its evidence. Needs pandas.

    Args:
        reports: One report or several.

    Returns:
        The standing `value`, its `status` and any `reader`; then what was `proposed`, with that proposal's
        `probability`, `score`, `source`, whether its model is `simulated` or `model_labelled`, and the
        `evidence` or the `reason` that there is no value. A term of the whole case has no `lesion_id`.

    Example:
        >>> answers = vst.answer_table(report)
        >>> answers.query("term == 'density'")["source"].iloc[0]
        'measured'
    """
    return answer_frame([reports] if isinstance(reports, Report) else list(reports))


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
    _require_own(lesion, case)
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
        Request(_configured(families, settings), tuple(_role_texts(roles)), split, modality),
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

    request = Request(_configured(families, settings), tuple(_role_texts(roles)), split)
    found = stability.feature_stability(
        Path(table), request, disturb, seed, jobs, scheduler, renaming=columns
    )
    frame = _feature_frame(stability.COLUMNS, found.rows, found.extraction)
    frame.attrs["failures"] = found.failures
    return frame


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


@checked
def outline_lesion(case: Case, prompt: Prompt, pack: PackLike = DEFAULT_PACK) -> PromptedOutline:
    """Outline the lesion at a point, on a long axis or in a box. It needs no mask of the organ.

    Where there is nothing to outline, a VSTError says why.

    Args:
        case: From `read_case`.
        prompt: A PointPrompt, an AxisPrompt or a BoxPrompt, in LPS mm. `at_voxels` makes one from the
            (column, row, slice) indices of the image's file.
        pack: One with a network for this, as "liver-ct" has. With any other, a threshold draws the outline.

    Returns:
        The PromptedOutline. Its `doubts` say so if it does not fill the prompt.

    Example:
        >>> point = vst.PointPrompt(case.image.grid.to_world(case.lesions[0].region.centroid))
        >>> outline = vst.outline_lesion(case, point)
        >>> outline.region.overlap(case.lesions[0].region) > 0.8 * outline.region.count
        True
    """
    return prompting.outline_lesion(case, prompt, load_pack(pack))


@checked
def add_lesions(case: Case, prompts: Prompt | Iterable[Prompt], pack: PackLike = DEFAULT_PACK) -> Case:
    """Outline a lesion for each prompt, as `vst annotate` does with --point, --axis and --box.

    Args:
        case: From `read_case`, with or without masks.
        prompts: As in `outline_lesion`. The length of an axis is the size that the report states.
        pack: As in `outline_lesion`.

    Returns:
        A new Case, for `annotate`. Its report marks these outlines as automatic, and holds their doubts.

    Example:
        >>> point = vst.PointPrompt(case.image.grid.to_world(case.lesions[0].region.centroid))
        >>> prompted = vst.add_lesions(vst.read_case("ct.nrrd"), point)
        >>> vst.annotate(prompted).lesions[0].automatic
        True
    """
    listed = [prompts] if isinstance(prompts, Prompt) else prompts
    return prompting.with_prompted_lesions(case, listed, load_pack(pack))


@checked
def refine_outline(
    case: Case,
    rough: Region | Lesion,
    pack: PackLike | None = None,
    *,
    follow: bool = True,
    method: str = "default",
    forces: Sequence[Force] = (),
    settings: ThresholdSettings | None = None,
) -> Region:
    """Turn a rough outline into an exact one. What the image gives no reason to change stays as drawn.

    Args:
        case: From `read_case`.
        rough: One of `case.lesions`, or a Region on the grid of the case's image.
        pack: One from `vst learn-outlines`, to outline the objects that it learned.
        follow: Whether an outline on one slice of a grey volume is followed through its neighbours.
        method: "default", "paper" or "plain".
        forces: Further forces on the snake.
        settings: Other limits for the threshold outliner.

    Returns:
        A Region. Its boolean `voxels` lie at `case.image.voxels[region.box]`.

    Example:
        >>> region = vst.refine_outline(case, case.lesions[0])
        >>> case.image.voxels[region.box].shape == region.voxels.shape
        True
    """
    if isinstance(rough, Lesion):
        _require_own(rough, case)
        rough = rough.region
    shape = case.image.grid.shape
    if min(rough.start) < 0 or any(stop > size for stop, size in zip(rough.stop, shape, strict=True)):
        raise ArgumentError(f"`rough` reaches beyond the image of {case.id}. Does it belong to another case?")
    outliner = outliner_of(None if pack is None else load_pack(pack))
    return refining.refine_outline(
        case, rough, outliner, follow=follow, method=method, forces=forces, settings=settings
    )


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
        roles=_role_texts(roles),
        split=split,
        modality=modality,
        exports=[exports] if isinstance(exports, str) else exports,
        jobs=jobs,
        scheduler=scheduler,
        minutes=minutes,
        on_progress=on_progress or (lambda summary: None),
    )


@checked
def describe_table(
    table: PathLike, terms: Names = (), vocabulary: PathLike | None = None, *, columns: Renaming = ()
) -> TableSummary:
    """Say how a table is read, without opening an image, as `vst train` does before it starts.

    Args:
        table: A table with `case_id` and `image`, or a folder with a folder of images for each class.
        terms: The columns whose values to count. By default, all that could be terms.
        vocabulary: A table of the terms' values. One that it lists, such as "unknown", is never a blank.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.

    Returns:
        The TableSummary.

    Example:
        >>> print(vst.describe_table("lesions.csv", "border"))
        lesions.csv: 30 rows, 30 cases, 15 patients
          Columns used: case_id, image, mask, patient_id, border
          Columns ignored: density, rare
          border: lobed (15), smooth (15); 0 unlabelled
    """
    if summary := table_summary([Path(table)], terms, vocabulary, columns):
        return summary
    raise ArgumentError(f"{table} is not a table: it holds reports.")


def _silently(items: Sequence[Any], title: str) -> Iterable[Any]:
    return items


@checked
def train(
    sources: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    terms: Names,
    ordinal: Names = (),
    vocabulary: PathLike | None = None,
    learner: Learners = None,
    families: Names = (),
    settings: FeatureSettings | None = None,
    keywords: PathLike | None = None,
    images: PathLike | None = None,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    least_readers: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Training:
    """Learn a pack from labelled lesions and score it, as `vst train` does.

    Args:
        sources: A table with a row for each lesion and reader, or reviewed reports, or AIM annotations,
            and folders of them.
        output: The pack's folder. An earlier pack in it is replaced.
        terms: The terms to learn, which are columns of the table.
        ordinal: Those whose values are in order.
        vocabulary: A table of the terms' values, meanings and codes. Without it, values come from the table.
        learner: By default "kernel", or "picture" for a table without masks. "auto" chooses for each term,
            and `["forest", "size=similar"]` or `{"size": "similar"}` gives a term its own.
        families: Feature families, in place of the learner's usual ones.
        settings: Binning, resampling, filters and so on. The pack keeps them, and annotates with them.
        keywords: A table of other images with keywords or captions, for "pca-forest" and "pca-svm".
        images: The folder of the DICOM files that AIM annotations refer to. By default their own.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.
        roles: What each segment is, as in `read_case`.
        split: Whether separate islands of a mask are separate lesions. A row is one lesion, so such a mask
            is then refused. With False, they are measured together.
        least_readers: Only lesions with this many readers are scored. All are learned from.
        seed: Fixes the folds and all chance.
        jobs: Processes that measure the lesions. By default one for each core, from 200 lesions on.
        scheduler: The address of a Dask cluster to measure them on.
        progress: Takes a stage's items and its title, and passes the items on, as `tqdm.tqdm` does.

    Returns:
        The new `pack`, and the `figures` that `evaluate` would give.

    Example:
        >>> training = vst.train("lesions.csv", "my-pack", terms=["border"])
        >>> nodule = vst.read_case("ct1.nrrd", "mask1.nrrd")
        >>> vst.annotate(nodule, training.pack).lesions[0].answers["border"].value
        'lobed'
    """
    from vst_annotator.packs import training  # It loads Matplotlib, which annotating does not need.

    storage.require_replaceable(Path(output))
    paths, track = _paths(sources), progress or _silently
    recipe = recipe_of(terms, ordinal, vocabulary, learner, seed, least_readers, paths, columns)
    map_rows, table = (
        row_mapper(jobs, scheduler, track),
        table_summary(paths, recipe.terms, recipe.vocabulary, columns),
    )
    examples, recipe = gather(
        paths,
        recipe,
        families,
        keywords,
        _role_texts(roles),
        map_rows,
        split,
        settings or DEFAULT_SETTINGS,
        images,
        renaming=columns,
    )
    trained = training.train(examples, recipe, Path(output).resolve().name, track)
    account = trained.account
    figures = Figures(account.evaluations, account.left_out, account.method, table, trained.scorings)
    return Training(training.write_pack(output, trained), figures)


@checked
def evaluate(
    sources: PathLike | Iterable[PathLike],
    *,
    terms: Names = (),
    pack: Pack | PathLike | None = None,
    ordinal: Names = (),
    vocabulary: PathLike | None = None,
    learner: Learners = None,
    families: Names = (),
    settings: FeatureSettings | None = None,
    keywords: PathLike | None = None,
    images: PathLike | None = None,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    least_readers: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Figures:
    """Say how well terms can be learned, or how good a pack is on other patients, as `vst evaluate` does.

    The figures come from nested cross-validation grouped by patient, or from the rows whose `fold` is
    "test". The other arguments are those of `train`.

    Args:
        pack: Score this pack's answers, and learn nothing. Patients that it learned from are left out.
            `terms` are then by default all of the pack's that have labels.

    Returns:
        The Figures.

    Example:
        >>> figures = vst.evaluate("lesions.csv", terms=["border", "density"], ordinal="density")
        >>> figures.to_frame()[["term", "n"]].values.tolist()
        [['border', 30], ['density', 30]]
        >>> figures.evaluations["border"].figures["accuracy"].constant
        0.5
    """
    from vst_annotator.packs import outside, training

    paths, track = _paths(sources), progress or _silently
    scored_pack = storage.load_pack(pack) if pack else None
    if not scored_pack:
        recipe = recipe_of(terms, ordinal, vocabulary, learner, seed, least_readers, paths, columns)
    elif ordinal or vocabulary or learner or families or keywords or (settings and settings.tag):
        raise InputError(
            "A `pack` brings its own vocabulary, learners, features and settings. Leave those out."
        )
    else:
        recipe = recipe_for_pack(scored_pack, terms, least_readers, paths, columns)
    map_rows, table = (
        row_mapper(jobs, scheduler, track),
        table_summary(paths, recipe.terms, recipe.vocabulary, columns),
    )
    examples, recipe = gather(
        paths,
        recipe,
        families,
        keywords,
        _role_texts(roles),
        map_rows,
        split,
        settings or DEFAULT_SETTINGS,
        images,
        scored_pack,
        columns,
    )
    if scored_pack:
        scorings, left_out, method = outside.validate_pack(scored_pack, examples, recipe)
    else:
        problems, left_out = learning_problems(examples, recipe)
        require_problems(problems, left_out)
        scorings, left_out = training.cross_validate(problems, recipe, track), left_out | unscored(problems)
        method = method_of(examples, recipe.least_readers)
    evaluations = {term: scoring.evaluation() for term, scoring in scorings.items()}
    return Figures(evaluations, left_out, method, table, scorings)


def _role_texts(roles: Roles) -> list[str]:
    """As the engine takes them: "ROLE=SEGMENT"."""
    if not isinstance(roles, Mapping):
        return list(roles)
    texts = []
    for role, segments in roles.items():
        listed = segments if isinstance(segments, Iterable) and not isinstance(segments, str) else [segments]
        texts += [f"{role}={segment}" for segment in listed]
    return texts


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


def _paths(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))


def _require_own(lesion: Lesion, case: Case) -> None:
    if all(lesion.region.digest != own.region.digest for own in case.lesions):
        raise ArgumentError(f"{lesion.id} is not a lesion of {case.id}. Does it belong to another case?")
