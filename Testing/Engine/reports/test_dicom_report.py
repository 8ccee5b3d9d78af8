"""The SR and SEG, as outside readers see them. .ci/run shows how those are installed."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import highdicom as hd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid

from support.command import vst
from support.dicom_files import save_dicom, save_enhanced, save_series, tool
from support.dicom_readers import dciodvfy_errors, dcmqi_measurements, dsrdump_errors, pixelmed_errors
from support.image_files import GRID, abdomen, save, stored_as
from support.phantoms import ellipsoid
from vst_annotator import run_batch
from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError, OutputError
from vst_annotator.io.cases import read_case, read_image
from vst_annotator.io.volumes.writing import write_labelmap
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import check_outputs, read_report, write_report
from vst_annotator.reports.report import Decision, Judgement, Signature, Status, Verdict

CT, LABELS = abdomen()
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(len(CT))])
ROLES = ["liver=1", "lesion=2"]
TIME = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
READER, NAME = "Reader Ä 肝 O'\"<b>", 'Läsion 肝 a/"b" <i> \\ ' + "é" * 60


def described(case):
    return annotate(case, load_pack("liver-ct"))


def signed(report):
    """The largest lesion has a reader's density and size, and no volume. The smallest lacks its mean."""
    first, *middle, last = report.lesions
    decision = Decision(READER, TIME, Status.CHANGED, ("hyperdense",), "<script>\n=1+1")
    answers = first.answers | {"density": replace(first.answers["density"], decision=decision)}
    size = replace(first.answers["size"], decision=Decision(READER, TIME, Status.CHANGED, ("41.5",)))
    first = replace(first, measurements=replace(first.measurements, volume_ml=None))
    last = replace(last, measurements=replace(last.measurements, mean_hu=None))
    lesions = (replace(first, name=NAME, answers=answers | {"size": size}), *middle, last)
    return replace(report, lesions=lesions, signature=Signature(READER, TIME))


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    """The real series, with a draft written by the command, a signed report, and one without lesions."""
    folder = tmp_path_factory.mktemp("Läsion 肝")
    shutil.unpack_archive(data / "dicom" / "crlm_1006_ct.zip", folder / "ct")
    image = read_image(folder / "ct")

    def ball(centre, radius_mm):
        return Region.of(
            ellipsoid((27, 161, 161), image.grid.spacing_mm, radius_mm), np.subtract(centre, (13, 80, 80))
        )

    lesions = Region.union(ball((33, 230, 150), 15), ball((39, 200, 170), 9), ball((26, 240, 150), 3))
    write_labelmap(folder / "m.nrrd", image, {1: ball((33, 230, 160), 35), 2: lesions})
    vst(
        "annotate",
        folder / "ct",
        folder / "m.nrrd",
        *(f"--role={role}" for role in ROLES),
        "-o",
        folder / "draft.dcm",
    )
    case = read_case(folder / "ct", folder / "m.nrrd", roles=ROLES)
    draft = read_report(folder / "draft.dcm")
    reports = {"draft": draft, "signed": signed(draft), "empty": replace(draft, lesions=())}
    for name in ("signed", "empty"):
        write_report(reports[name], folder / f"{name}.dcm", case)
    return folder, case, reports


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    save_series(folder / "ct", CT, ORIGINS, (0.7, 0.7), StudyDate="", PatientSex="U")
    case = read_case(folder / "ct", save(folder / "m.nrrd", LABELS), roles=ROLES)
    return case, described(case)


def groups_of(dataset):
    return dataset.ContentSequence[-2].ContentSequence


def child(item, meaning):
    return next(
        each for each in item.ContentSequence if each.ConceptNameCodeSequence[0].CodeMeaning == meaning
    )


def broken(path, folder, damage):
    dataset = pydicom.dcmread(path)
    damage(dataset)
    dataset.save_as(folder / "broken.dcm")
    return folder / "broken.dcm"


def drop_a_code(dataset):
    del child(groups_of(dataset)[0], "Finding").ConceptCodeSequence


@pytest.mark.parametrize("name", ["draft", "draft.seg", "signed", "signed.seg", "empty"])
def test_dciodvfy_finds_no_error(real, name):
    assert dciodvfy_errors(real[0] / f"{name}.dcm") == []


@pytest.mark.parametrize("name", ["draft", "signed", "empty"])
def test_dsrdump_finds_no_error(real, name):
    assert not dsrdump_errors(real[0] / f"{name}.dcm")


@pytest.mark.parametrize("errors", [dciodvfy_errors, dsrdump_errors])
def test_the_validators_notice_a_missing_code(real, tmp_path, errors):
    assert errors(broken(real[0] / "draft.dcm", tmp_path, drop_a_code))


def test_dcmqi_reads_the_same_measurements_in_the_same_order_for_every_lesion(real, tmp_path):
    folder, _, reports = real
    groups = dcmqi_measurements(folder / "draft.dcm", tmp_path)
    for number, (group, finding) in enumerate(zip(groups, reports["draft"].lesions, strict=True), 1):
        sizes = finding.measurements
        assert (group["ReferencedSegment"], group["TrackingIdentifier"]) == (number, finding.id)
        assert group["FindingSite"]["CodeMeaning"] == "Liver"
        values = [float(item["value"]) for item in group["measurementItems"]]
        assert values == pytest.approx(
            [sizes.long_axis_mm, sizes.short_axis_mm, sizes.volume_ml, sizes.mean_hu]
        )


def test_a_measurement_that_one_lesion_lacks_stays_with_the_others_in_its_own_column(real, tmp_path):
    folder, _, reports = real
    groups = dcmqi_measurements(folder / "signed.dcm", tmp_path)
    units = [[item["units"]["CodeValue"] for item in group["measurementItems"]] for group in groups]
    assert units == [["mm", "mm", "ml", "[hnsf'U]"], ["mm", "mm", "ml"], ["mm", "mm"]]
    first, second, third = reports["signed"].lesions
    assert [(each["ReferencedSegment"], each["TrackingIdentifier"]) for each in groups] == [
        (2, second.id),
        (3, third.id),
        (1, first.id),
    ]
    assert groups[2]["qualitativeEvaluations"][0]["conceptValue"].startswith(
        f"{first.measurements.mean_hu:.7g} H"
    )


def test_a_wide_lesion_on_one_slice_takes_no_volume_from_the_others(small, tmp_path):
    case, _ = small
    flat = Lesion.of(Region((1, 2, 2), np.ones((1, 20, 20), bool)))
    case = replace(case, lesions=(flat, *case.lesions))
    write_report(report := described(case), tmp_path / "r.dcm", case)
    *others, last = (group["measurementItems"] for group in dcmqi_measurements(tmp_path / "r.dcm", tmp_path))
    assert [item["units"]["CodeValue"] for item in last] == ["mm", "mm", "[hnsf'U]"]
    volumes = [lesion.measurements.volume_ml for lesion in report.lesions[1:]]
    assert [float(items[3]["value"]) for items in others] == pytest.approx(volumes)
    assert dciodvfy_errors(tmp_path / "r.dcm") == []
    assert not dsrdump_errors(tmp_path / "r.dcm")


def test_a_corrected_size_is_the_readers_and_the_other_axis_the_outlines(real, tmp_path):
    long, short = dcmqi_measurements(real[0] / "signed.dcm", tmp_path)[-1]["measurementItems"][:2]
    sources = [item["measurementModifiers"][0]["modifierValue"]["CodeValue"] for item in (long, short)]
    assert (long["value"], sources) == ("41.5", ["reader", "outline"])
    group = groups_of(pydicom.dcmread(real[0] / "signed.dcm"))[-1]
    assert child(child(group, "Long axis"), "Person Observer Name").PersonName == READER


def test_the_dcmqi_check_notices_a_report_that_it_cannot_follow(real, tmp_path):
    def miscode(dataset):
        dataset.ContentSequence[-2].ConceptNameCodeSequence[0].CodeValue = "126011"

    assert dcmqi_measurements(broken(real[0] / "draft.dcm", tmp_path, miscode), tmp_path) == []


@pytest.mark.parametrize("name", ["draft", "signed", "empty", "broken"])
def test_pixelmed_finds_a_violation_of_the_template_only_where_there_is_one(real, tmp_path, name):
    def drop_the_segment(dataset):
        group = groups_of(dataset)[0]
        group.ContentSequence.remove(child(group, "Referenced Segment"))

    if name == "broken":
        assert pixelmed_errors(broken(real[0] / "draft.dcm", tmp_path, drop_the_segment))
    else:
        assert pixelmed_errors(real[0] / f"{name}.dcm") == []


def test_the_seg_survives_a_round_trip_through_dcmqi_voxel_for_voxel(real, tmp_path):
    folder, case, _ = real
    tool("segimage2itkimage", "--inputDICOM", folder / "draft.seg.dcm", "--outputDirectory", tmp_path)
    volumes = [tmp_path / f"{number}.nrrd" for number in range(1, len(case.lesions) + 1)]
    for path, lesion in zip(volumes, case.lesions, strict=True):
        volume = sitk.ReadImage(path)
        indices = np.argwhere(sitk.GetArrayViewFromImage(volume))[:, ::-1].tolist()
        points = np.array([volume.TransformIndexToPhysicalPoint(index) for index in indices])
        assert points == pytest.approx(case.image.grid.to_world(lesion.region.indices()), abs=0.01)
    done = tool(
        "itkimage2segimage",
        *("--inputImageList", ",".join(map(str, volumes)), "--inputMetadata", tmp_path / "meta.json"),
        *("--inputDICOMDirectory", folder / "ct" / "CRLM-CT-1006", "--outputDICOM", tmp_path / "again.dcm"),
    )
    assert done.returncode == 0, done.stdout
    assert [x.id for x in read_case(folder / "ct", tmp_path / "again.dcm").lesions] == [
        x.id for x in case.lesions
    ]


def test_an_sr_reads_back_into_the_same_report(real):
    folder, _, reports = real
    assert [read_report(folder / f"{name}.dcm") for name in reports] == list(reports.values())
    assert not (folder / "empty.seg.dcm").exists()
    with pytest.raises(InputError, match="is not an SR from VSTAnnotator"):
        read_report(folder / "draft.seg.dcm")


def test_a_draft_is_partial_and_unverified_and_its_terms_are_the_algorithms_proposals(real):
    folder, _, reports = real
    document = hd.sr.srread(folder / "draft.dcm")
    assert (document.CompletionFlag, document.VerificationFlag) == ("PARTIAL", "UNVERIFIED")
    assert [each.observer_type.meaning for each in document.content.get_observer_contexts()] == ["Device"]
    density = child(groups_of(document)[0], "density descriptor")
    term = reports["draft"].terms["density"]
    value = next(v for v in term.values if v.name == reports["draft"].lesions[0].answers["density"].value)
    assert density.ConceptCodeSequence[0].CodeValue == value.codes[0].value
    assert child(density, "Status of the answer").ConceptCodeSequence[0].CodeMeaning == "proposed"


def test_a_signed_report_names_its_reader_and_codes_only_what_the_reader_said(real, tmp_path):
    document = pydicom.dcmread(real[0] / "signed.dcm")
    assert (document.CompletionFlag, document.VerificationFlag) == ("COMPLETE", "VERIFIED")
    assert document.VerifyingObserverSequence[0].VerifyingObserverName == READER
    assert child(document, "Person Observer Name").PersonName == READER
    assert NAME in child(groups_of(document)[-1], "Note on the outline").TextValue
    seen = dcmqi_measurements(real[0] / "signed.dcm", tmp_path)[-1]["qualitativeEvaluations"]
    values = [each["conceptValue"] for each in seen]
    assert [value["CodeMeaning"] for value in values if isinstance(value, dict)] == ["hyperdense"]
    assert any("(proposed, not reviewed)" in value for value in values)


def test_the_sr_and_the_seg_agree_on_their_tracking_uids(real):
    document, seg = (pydicom.dcmread(real[0] / name) for name in ("signed.dcm", "signed.seg.dcm"))
    tracked = {
        child(group, "Referenced Segment").ReferencedSOPSequence[0].ReferencedSegmentNumber: child(
            group, "Tracking Unique Identifier"
        ).UID
        for group in groups_of(document)
    }
    assert tracked == {segment.SegmentNumber: segment.TrackingUID for segment in seg.SegmentSequence}
    assert 'Läsion 肝 a/"b" <i>' in seg.SegmentSequence[0].SegmentLabel


def test_attributes_that_the_source_lacks_are_filled_on_a_copy(small, tmp_path):
    case, report = small
    before = [path.read_bytes() for path in case.image.dicom_files]
    write_report(report, tmp_path / "r.dcm", case)
    for name in ("r.dcm", "r.seg.dcm"):
        written = pydicom.dcmread(tmp_path / name)
        assert (written.AccessionNumber, written.StudyID, written.PatientName) == ("", "", "Müller^Jörg")
        assert dciodvfy_errors(tmp_path / name) == []
    assert [path.read_bytes() for path in case.image.dicom_files] == before


def test_no_patient_identifier_reaches_another_format(small, tmp_path):
    case, report = small
    folder = case.image.dicom_files[0].parents[1]
    for suffix in (".json", ".ttl", ".csv", ".txt", ".html"):
        write_report(report, tmp_path / f"r{suffix}", case)
        text = (tmp_path / f"r{suffix}").read_text("utf-8")
        assert not any(
            secret in text for secret in ("MRN-4711", "Müller", "19500304", "1.2.826", folder.name)
        )


def test_an_image_that_is_not_dicom_is_refused_beforehand(tmp_path):
    with pytest.raises(OutputError, match="not read from DICOM"):
        check_outputs([tmp_path / "r.dcm"], case=read_case(save(tmp_path / "ct.nrrd", CT)))


def test_no_source_uid_is_invented(tmp_path):
    save_series(tmp_path, CT, ORIGINS, StudyInstanceUID=None)
    with pytest.raises(OutputError, match="no StudyInstanceUID"):
        check_outputs([tmp_path / "r.dcm"], case=read_case(tmp_path))


@pytest.mark.parametrize(
    "change", [{"voxels": CT + 9}, {"grid": replace(GRID, origin_mm=(-101.3, 20.7, 1302.1))}]
)
def test_an_image_that_was_moved_or_filtered_is_refused(small, tmp_path, change):
    with pytest.raises(OutputError, match="no longer has the position or the values"):
        check_outputs([tmp_path / "r.dcm"], case=replace(small[0], image=replace(small[0].image, **change)))


def test_a_report_is_not_filed_under_another_case(small, tmp_path):
    with pytest.raises(OutputError, match="the case that it was made from"):
        write_report(small[1], tmp_path / "r.dcm", replace(small[0], id="another"))


@pytest.mark.parametrize("name", ["r.dcm", "r.seg.dcm"])
def test_someone_elses_dicom_file_is_never_replaced(small, tmp_path, name):
    case, report = small
    shutil.copy(case.image.dicom_files[0], tmp_path / name)
    with pytest.raises(OutputError, match="not written by VSTAnnotator"):
        write_report(report, tmp_path / "r.dcm", case)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [case.image.dicom_files[0].read_bytes()]


def test_a_draft_never_replaces_a_signed_report(small, tmp_path):
    case, report = small
    write_report(signed(report), tmp_path / "r.dcm", case)
    with pytest.raises(OutputError, match="reader's decisions"):
        write_report(replace(report, id="another"), tmp_path / "r.dcm", case)


def test_overlapping_lesions_stay_whole_and_empty_or_rejected_ones_get_no_segment(small, tmp_path):
    case, _ = small
    large, little = case.lesions
    inner = Lesion.of(Region.of(large.region.voxels[1:2], np.add(large.region.start, (1, 0, 0))))
    case = replace(case, lesions=(large, inner, little, Lesion.of(Region.union())))
    first, second, third, empty = (report := described(case)).lesions
    third = replace(third, verdict=Verdict("Reader A", TIME, Judgement.NOT_A_LESION))
    write_report(replace(report, lesions=(first, second, third, empty)), tmp_path / "r.dcm", case)
    again = read_case(case.image.dicom_files[0].parent, tmp_path / "r.seg.dcm")
    assert [lesion.id for lesion in again.lesions] == [large.id, inner.id]
    write_report(replace(report, lesions=(third,)), tmp_path / "r.dcm", case)
    assert not (tmp_path / "r.seg.dcm").exists()


def _backwards(folder):
    voxels, _ = stored_as(CT, GRID, ((0, 1, 2), (False, True, False)))
    save_series(folder, voxels, ORIGINS + np.array([0, 35 * 0.7, 0]), (0.7, 0.7), (1, 0, 0, 0, -1, 0))


TWICE = np.concatenate([CT, CT + 5]), np.concatenate([ORIGINS] * 2), (0.7, 0.7), [1] * 16 + [2] * 16
SOURCES = {
    "rows that run forwards": _backwards,
    "tilted": lambda folder: save_series(folder, CT, ORIGINS, (0.7, 0.7), (1, 0, 0, 0, 0.939693, -0.342020)),
    "uneven": lambda folder: save_series(folder, np.delete(CT, 13, 0), np.delete(ORIGINS, 13, 0), (0.7, 0.7)),
    "one slice": lambda folder: save_series(folder, CT[9:10], ORIGINS[9:10], (0.7, 0.7)),
    "enhanced": lambda folder: save_enhanced(folder / "ct.dcm", CT, ORIGINS, (0.7, 0.7)),
    "one phase of an enhanced file": lambda folder: save_enhanced(folder / "ct.dcm", *TWICE),
    "a radiograph": lambda folder: save_dicom(
        folder / "x.dcm", uid.ComputedRadiographyImageStorage, np.uint16(CT[9] + 200), Modality="CR"
    ),
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_seg_of_any_source_gives_its_lesions_back(tmp_path, source):
    SOURCES[source](tmp_path / "ct")
    frame = 2 if "phase" in source else None
    case = read_case(tmp_path / "ct", frame=frame)
    lesion = Lesion.of(Region.of(ellipsoid(case.image.grid.shape, case.image.grid.spacing_mm, 5, (0, 2, -3))))
    case = replace(case, lesions=(lesion,))
    write_report(described(case), tmp_path / "r.dcm", case)
    assert [each.id for each in read_case(tmp_path / "ct", tmp_path / "r.seg.dcm", frame=frame).lesions] == [
        lesion.id
    ]
    assert dciodvfy_errors(tmp_path / "r.dcm") + dciodvfy_errors(tmp_path / "r.seg.dcm") == []


def test_an_output_never_replaces_the_segmentation_that_is_its_input(small, tmp_path):
    case, report = small
    write_report(report, tmp_path / "r.dcm", case)
    before = (tmp_path / "r.seg.dcm").read_bytes()
    series = case.image.dicom_files[0].parent
    done = vst("annotate", series, tmp_path / "r.seg.dcm", "-o", tmp_path / "r.dcm", ok=False)
    assert "r.seg.dcm is one of the inputs" in done.stderr
    assert (tmp_path / "r.seg.dcm").read_bytes() == before


@pytest.mark.parametrize(("first", "second"), [("r.dcm", "r.seg.dcm"), ("r.seg.dcm", "r.dcm")])
def test_neither_file_of_a_signed_report_is_replaced_by_another_report(small, tmp_path, first, second):
    case, report = small
    write_report(signed(report), tmp_path / first, case)
    with pytest.raises(OutputError, match="part of another report"):
        write_report(report, tmp_path / second, case)


def test_a_batch_keeps_an_input_and_both_files_of_a_signed_report(small, tmp_path):
    case, report = small
    series, folder = case.image.dicom_files[0].parent, tmp_path / "reports"
    write_report(report, folder / "input.dcm", case)
    write_report(signed(report), folder / "signed.dcm", case)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    rows = [f"{name},{series},reports/input.seg.dcm" for name in ("input", "signed")]
    (tmp_path / "cases.csv").write_text("\n".join(["case_id,image,mask", *rows]))
    summary = run_batch(tmp_path / "cases.csv", tmp_path, exports="dcm", jobs=1)
    assert (summary.computed, "one of its inputs" in summary.failures["input"][1]) == (1, True)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("part", ["stored report", "tree"])
def test_a_signed_report_that_was_edited_is_refused_and_one_that_was_converted_opens(small, tmp_path, part):
    case, report = small
    path = tmp_path / "r.dcm"
    write_report(signed(report), path, case)
    document = pydicom.dcmread(path)
    document.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    pydicom.dcmwrite(path, document)
    assert read_report(path) == signed(report)
    if part == "tree":
        next(one for one in document.iterall() if one.keyword == "NumericValue").value = "1"
    else:
        stored = document.private_block(0x0099, "VSTAnnotator")[0x01]
        stored.value = stored.value.replace(b"41.5", b"14.5")
    pydicom.dcmwrite(path, document)
    with pytest.raises(InputError, match="edited after it was signed"):
        read_report(path)
