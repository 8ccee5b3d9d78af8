"""One case: reading it, annotating it, and its report."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING

from vst_annotator.api.inputs import DEFAULT_PACK, PackLike, Roles, load_pack, role_texts
from vst_annotator.arguments import checked, require_within
from vst_annotator.case.case import Case
from vst_annotator.files import PathLike
from vst_annotator.io import cases as case_reader
from vst_annotator.io.cases import ImageLike
from vst_annotator.reports import annotation, formats
from vst_annotator.reports.data_frames import answer_frame, lesion_frame
from vst_annotator.reports.report import Report
from vst_annotator.review.given_axes import with_given_axes

if TYPE_CHECKING:
    import pandas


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
        roles=role_texts(roles),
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
