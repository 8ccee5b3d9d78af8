"""What viewers and archives make of our DICOM reports."""

import json
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from pydicom import uid
from rdflib import Graph

from support.dicom_files import STUDY, item, save_dicom, save_enhanced, save_series
from support.dicom_readers import dciodvfy_errors, dcmqi_measurements, dsrdump_errors, ohif_lesions, orthanc
from support.image_files import GRID, abdomen, save, stored_as
from support.phantoms import ellipsoid
from vst_annotator import Reading, annotate, load_pack, read_case, read_report, write_report
from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError, OutputError
from vst_annotator.reports.dicom.identifiers import tracking_uid
from vst_annotator.reports.dicom.source import source_frames
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.rdf.names import PREFIXES
from vst_annotator.reports.rdf.syntax import to_graph
from vst_annotator.reports.report import Pair
from vst_annotator.reports.study import identified

CT, LABELS = abdomen()
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(len(CT))])
PIXEL_MM = (0.7, 0.7)


def phantom(folder, **attributes):
    save_series(folder / "ct", CT, ORIGINS, PIXEL_MM, **attributes)
    return read_case(
        folder / "ct", save(folder / "m.nrrd", LABELS), roles=["liver=1", "lesion=2"], phase="portal"
    )


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return phantom(tmp_path_factory.mktemp("phantom"), StudyDate="20190331")


@pytest.fixture(scope="module")
def report(case):
    return annotate(case)


def written(report, case, path):
    write_report(report, path, case)
    return pydicom.dcmread(path)


def items_of(dataset, value_type):
    """Each item of that type in the tree, by the meaning of its name."""
    found = {}
    for child in dataset.get("ContentSequence", ()):
        if child.ValueType == value_type:
            found[child.ConceptNameCodeSequence[0].CodeMeaning] = child
        found = items_of(child, value_type) | found
    return found


def _rows_run_forwards(folder):
    voxels, _ = stored_as(CT, GRID, ((0, 1, 2), (False, True, False)))
    save_series(folder, voxels, ORIGINS + np.array([0, 35 * 0.7, 0]), PIXEL_MM, (1, 0, 0, 0, -1, 0))


SOURCES = {
    "plain": lambda folder: save_series(folder, CT, ORIGINS, (0.6, 0.9)),
    "rows that run forwards": _rows_run_forwards,
    "tilted": lambda folder: save_series(folder, CT, ORIGINS, PIXEL_MM, (1, 0, 0, 0, 0.939693, -0.342020)),
    "enhanced": lambda folder: save_enhanced(folder / "ct.dcm", CT, ORIGINS, PIXEL_MM),
}


@pytest.mark.parametrize("source", SOURCES)
def test_ohif_draws_both_axes_where_they_were_measured(tmp_path, source):
    SOURCES[source](tmp_path / "ct")
    case = read_case(tmp_path / "ct")
    grid = case.image.grid
    case = replace(
        case, lesions=(Lesion.of(Region.of(ellipsoid(grid.shape, grid.spacing_mm, 5, (0, 2, -3)))),)
    )
    write_report(report := annotate(case), tmp_path / "r.dcm", case)
    frames, (finding,) = source_frames(case.image), report.lesions
    shown = ohif_lesions(tmp_path / "r.dcm", frames)[tracking_uid(report, finding)]
    (frame,) = (one for one in frames if f"{one.header.SOPInstanceUID}:{one.index + 1}" == shown["image"])
    rows_columns = np.array(shown["shapes"]["POLYLINE"])[..., ::-1] - 0.5
    measured = finding.measurements
    axes_mm = frame.origin_mm + rows_columns @ frame.pixel_steps_mm
    assert axes_mm == pytest.approx(np.array([measured.long_axis, measured.short_axis]), abs=0.01)
    assert shown["labels"]["Long axis"] == f"{measured.long_axis_mm:.2f} mm"
    assert shown["labels"]["Short axis"] == f"{measured.short_axis_mm:.2f} mm"
    assert shown["labels"]["Volume"] == f"{measured.volume_ml:.2f} ml"
    assert finding.image_number == frame.header.get("InstanceNumber", frame.index + 1)


def test_a_typed_length_gets_no_line_and_does_not_stop_ohif(tmp_path, case, report):
    reading, (large, small) = Reading(report, "Dr A"), report.lesions
    reading.decide(large.id, "size", "41.5")
    reading.decide(large.id, "short_axis", "30")
    write_report(reading.report, tmp_path / "r.dcm", case)
    shown = ohif_lesions(tmp_path / "r.dcm", source_frames(case.image))
    typed, outlined = (shown[tracking_uid(report, finding)] for finding in (large, small))
    assert (list(typed["shapes"]), typed["labels"]["Long axis"]) == (["POINT"], "41.50 mm")
    assert len(outlined["shapes"]["POLYLINE"]) == 2
    assert f"Lesion 2, mean {small.measurements.mean_hu:.0f} HU" in outlined["labels"]


def test_the_sr_says_what_the_document_says(tmp_path, case, report):
    document, expected = written(report, case, tmp_path / "r.dcm"), compose(identified(report, case))
    containers = items_of(document, "CONTAINER")
    headings = ["Current Procedure Descriptions", "Prior Procedure Descriptions", "Findings", "Impressions"]
    for heading, section in zip(headings, expected.sections, strict=True):
        assert [paragraph.TextValue for paragraph in containers[heading].ContentSequence] == section.lines
    remarks = [
        one.TextValue
        for one in document.ContentSequence
        if one.ConceptNameCodeSequence[0].CodeMeaning == "Comment"
    ]
    assert remarks == [expected.standing, *expected.notes]
    assert "Müller" not in str(document.ContentSequence)


def test_the_encapsulated_pdf_is_the_identified_pdf_in_its_study(tmp_path, case, report):
    reading = Reading(report, "Dr A")
    reading.sign()
    signed = written(reading.report, case, tmp_path / "r.pdf.dcm")
    assert [path.name for path in tmp_path.iterdir()] == ["r.pdf.dcm"]
    write_report(reading.report, tmp_path / "r.pdf", case, identified=True)
    content = signed.EncapsulatedDocument[: signed.EncapsulatedDocumentLength]
    assert content == (tmp_path / "r.pdf").read_bytes()
    assert (signed.StudyInstanceUID, signed.PatientID, signed.VerificationFlag) == (
        STUDY,
        "MRN-4711",
        "VERIFIED",
    )
    with pytest.raises(OutputError, match="reader's decisions"):
        write_report(report, tmp_path / "r.pdf.dcm", case)
    with pytest.raises(InputError, match="cannot be read"):
        read_report(tmp_path / "r.pdf.dcm")
    reading.amend()
    amended = written(reading.report, case, tmp_path / "amended.pdf.dcm")
    (series,) = amended.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == signed.SOPInstanceUID
    assert dciodvfy_errors(tmp_path / "r.pdf.dcm") + dciodvfy_errors(tmp_path / "amended.pdf.dcm") == []


def test_the_livers_numbers_are_numbers(tmp_path, case, report):
    numbers = items_of(written(report, case, tmp_path / "r.dcm"), "NUM")
    for meaning, term, unit in [
        ("volume", "liver_volume", "ml"),
        ("Craniocaudal length of the liver", "liver_length", "mm"),
        ("Tumour burden", "tumour_burden", "%"),
    ]:
        (value,) = numbers[meaning].MeasuredValueSequence
        assert float(value.NumericValue) == float(report.answers[term].value)
        assert value.MeasurementUnitsCodeSequence[0].CodeValue == unit
        assert items_of(numbers[meaning], "CODE")["Status of the answer"]
    assert items_of(numbers["volume"], "CODE")["Finding Site"].ConceptCodeSequence[0].CodeMeaning == "Liver"


def test_a_radiographs_report_has_no_lesion_and_no_seg(tmp_path):
    film = np.uint16(np.add.outer(np.arange(200), np.arange(160)))
    save_dicom(tmp_path / "x.dcm", uid.ComputedRadiographyImageStorage, film, Modality="CR")
    case = read_case(tmp_path / "x.dcm")
    reading = Reading(annotate(case, "radiograph"), "Dr A")
    reading.decide(reading.report.lesions[0].id, "modality", "radiograph")
    document = written(reading.report, case, tmp_path / "r.dcm")
    assert not (tmp_path / "r.seg.dcm").exists()
    assert "lesion" not in str(document.ContentSequence).casefold()
    assert items_of(document, "CODE")["Modality"].ConceptCodeSequence[0].CodeValue == "RID10345"
    assert dciodvfy_errors(tmp_path / "r.dcm") == []
    assert not dsrdump_errors(tmp_path / "r.dcm")
    assert read_report(tmp_path / "r.dcm") == reading.report


def test_an_outline_that_we_drew_is_not_manual(tmp_path, case, report):
    large, small = report.lesions
    write_report(replace(report, lesions=(replace(large, automatic=True), small)), tmp_path / "r.dcm", case)
    ours, theirs = pydicom.dcmread(tmp_path / "r.seg.dcm").SegmentSequence
    assert (ours.SegmentAlgorithmType, ours.SegmentAlgorithmName) == ("SEMIAUTOMATIC", "VSTAnnotator")
    assert theirs.SegmentAlgorithmType == "MANUAL"
    assert dciodvfy_errors(tmp_path / "r.seg.dcm") == []
    again = read_case(case.image.dicom_files[0].parent, tmp_path / "r.seg.dcm")
    assert [lesion.automatic for lesion in again.lesions] == [True, False]


def test_a_confirmed_comparison_and_the_response_reach_the_sr_and_rdf(tmp_path):
    def study(radius_mm, day):
        ball = ellipsoid((20, 60, 60), (2, 1, 1), radius_mm)
        origins = [(0, 0, 2 * k) for k in range(20)]
        save_series(tmp_path / day, 100 - 60 * ball, origins, StudyDate=day, StudyInstanceUID=f"1.2.{day}")
        case = read_case(tmp_path / day, ball.astype(np.uint8), phase="portal")
        return case, Reading(annotate(case), "Dr A")

    (first_case, first), (case, second) = study(12, "20190101"), study(16, "20190401")
    (before,), (now,) = first.report.lesions, second.report.lesions
    first.choose_targets([before.id], first.report.id)
    second.confirm_pairs(first.report, [Pair((before.id,), (now.id,))])
    earlier = written(first.report, first_case, tmp_path / "first.dcm")
    document = written(second.report, case, tmp_path / "second.dcm")
    tracks = [items_of(one, "UIDREF")["Tracking Unique Identifier"].UID for one in (earlier, document)]
    assert tracks[0] == tracks[1]
    said = {name: one.ConceptCodeSequence[0].CodeMeaning for name, one in items_of(document, "CODE").items()}
    assert said["Change since the study before"] == "grown"
    assert said["Baseline Category"] == "Target Lesion at Baseline"
    assert said["Response of this organ's lesions"] == "progressive disease"
    earlier_mm = (
        items_of(document, "NUM")["Long axis in the study before"].MeasuredValueSequence[0].NumericValue
    )
    assert earlier_mm == pytest.approx(before.measurements.long_axis_mm)
    assert dciodvfy_errors(tmp_path / "second.dcm") == []
    assert not dsrdump_errors(tmp_path / "second.dcm")
    assert len(dcmqi_measurements(tmp_path / "second.dcm", tmp_path)[0]["measurementItems"]) == 4
    assert read_report(tmp_path / "second.dcm") == second.report

    query = """SELECT ?course ?earlier_mm ?response {
        ?organ vst:response ?response ; vst:hasLesion ?now .
        ?now vst:continues ?before ; vst:course ?course ; vst:track ?track .
        ?now vst:earlierLongAxisMm ?earlier_mm .
        ?before vst:track ?track ; vst:responseRole "target" }"""
    graph = Graph() + to_graph(first.report) + to_graph(second.report)
    found = [[cell.toPython() for cell in row] for row in graph.query(query, initNs=PREFIXES)]
    assert found == [["grown", before.measurements.long_axis_mm, "progressive disease"]]


@pytest.mark.parametrize(
    ("character_set", "name", "text"),
    [
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎=やまだ^たろう", "腹部造影"),
        (["ISO 2022 IR 13", "ISO 2022 IR 87"], "ﾔﾏﾀﾞ^ﾀﾛｳ=山田^太郎", "腹部"),
        (["", "ISO 2022 IR 149"], "Hong^Gildong=洪^吉洞=홍^길동", "복부"),
        ("GB18030", "Wang^XiaoDong=王^小东", "腹部"),
        ("ISO_IR 100", "Müller^Jörg", "Leber, früh"),
        ("ISO_IR 144", "Иванов^Пётр", "Печень"),
        ("ISO_IR 6", "Smith^Jo", "Liver"),
        ("", "Smith^Jo", "Liver"),
        (None, "Smith^Jo", "Liver"),
    ],
)
def test_text_of_any_character_set_is_copied_as_utf8(tmp_path, report, character_set, name, text):
    procedure = item(CodeValue="1", CodingSchemeDesignator="99X", CodeMeaning=text)
    attributes = {"PatientName": name, "StudyDescription": text, "ProcedureCodeSequence": [procedure]}
    case = phantom(tmp_path, SpecificCharacterSet=character_set, **attributes)
    write_report(report, tmp_path / "r.dcm", case)
    write_report(report, tmp_path / "r.pdf.dcm", case)
    for path in tmp_path.glob("r*.dcm"):
        copy = pydicom.dcmread(path)
        assert (copy.SpecificCharacterSet, copy.PatientName) == ("ISO_IR 192", name)
        assert (copy.StudyDescription, copy.ProcedureCodeSequence[0].CodeMeaning) == (text, text)
        assert path.read_bytes().count(text.encode()) >= 2


def test_a_report_that_is_written_twice_is_the_same_objects(tmp_path, case, report):
    for suffix in (".dcm", ".pdf.dcm"):
        write_report(report, tmp_path / f"a{suffix}", case)
        write_report(read_report(tmp_path / "a.dcm"), tmp_path / f"b{suffix}", case)
    for suffix in (".dcm", ".seg.dcm", ".pdf.dcm"):
        assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_each_state_has_its_own_uid_and_an_amendment_names_its_predecessor(tmp_path, case, report):
    reading, rival = Reading(report, "Dr A"), Reading(report, "Dr B")
    draft = written(report, case, tmp_path / "draft.dcm")
    for each in (reading, rival):
        each.sign()
    signed = written(reading.report, case, tmp_path / "signed.dcm")
    by_another = written(rival.report, case, tmp_path / "rival.dcm")
    reading.amend()
    reading.update(case, load_pack("liver-ct"))
    reading.sign()
    amended = written(reading.report, case, tmp_path / "amended.dcm")
    assert len({one.SOPInstanceUID for one in (draft, signed, by_another, amended)}) == 4
    assert "PredecessorDocumentsSequence" not in signed
    (series,) = amended.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert series.SeriesInstanceUID == signed.SeriesInstanceUID
    assert series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == signed.SOPInstanceUID
    assert dciodvfy_errors(tmp_path / "amended.dcm") == []
    assert (tmp_path / "draft.seg.dcm").read_bytes() == (tmp_path / "signed.seg.dcm").read_bytes()


def test_a_report_comes_back_equal_from_orthanc_which_keeps_it_once(tmp_path, case, report):
    reading = Reading(report, "Dr Ä")
    reading.sign()
    for name in ("first", "again"):
        write_report(reading.report, tmp_path / name / "r.dcm", case)
        write_report(reading.report, tmp_path / name / "r.pdf.dcm", case)
    with orthanc(tmp_path) as call:
        for name, status in (("first", "Success"), ("again", "AlreadyStored")):
            for path in (tmp_path / name).iterdir():
                stored = json.loads(call("instances", path.read_bytes()))
                assert stored["Status"] == status
                (tmp_path / path.name).write_bytes(call(f"instances/{stored['ID']}/file"))
    assert read_report(tmp_path / "r.dcm") == reading.report
    assert (tmp_path / "r.pdf.dcm").read_bytes() == (tmp_path / "first" / "r.pdf.dcm").read_bytes()
    again = read_case(case.image.dicom_files[0].parent, tmp_path / "r.seg.dcm")
    assert [lesion.id for lesion in again.lesions] == [lesion.id for lesion in case.lesions]
