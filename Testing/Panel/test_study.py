"""Worklists, teaching, and this case beside others."""

import zipfile
from dataclasses import replace

import pydicom
import slicer

from support.desktop.cases import LARGE, LIVER, liver_case
from support.phantoms import ball_case, ellipsoid
from support.scenes import erase
from vst_annotator import annotate, load_pack, read_case, read_report
from vst_annotator.case.assembly import whole_image
from vst_annotator.case.geometry import Region
from vst_annotator.io.cases import read_image
from vst_annotator.io.volumes.writing import write_image, write_labelmap
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.reports.study import study_of
from vst_annotator.review.session import Reading
from VSTAnnotatorLib.Scene import Drawing, Geometry, ReportNodes, Segments


def open_worklist(reader, folder):
    reader["studyBox"].collapsed = False
    reader["worklistFolder"].text = str(folder / "reports")
    reader["worklistRoles"].text = "liver=1, lesion=2"
    reader.with_file(folder / "cases.csv", lambda: reader.click("openWorklist"))
    reader.wait()


def save_reviewed(case, path, **values):
    reading = Reading.start(case, load_pack("liver-ct"), "Reader B")
    reading.finish()
    for term, value in values.items():
        reading.decide(case.lesions[0].id, term, value)
    reading.save(path)


def test_a_worklist_saved_by_excel_names_a_truncated_case_and_goes_on_to_the_next(reader, tmp_path):
    image = liver_case().image
    write_image(tmp_path / "ct.nrrd", image)
    write_labelmap(tmp_path / "mask.nrrd", image, {1: Region.of(LIVER), 2: Region.of(LARGE)})
    (tmp_path / "cut.nrrd").write_bytes((tmp_path / "ct.nrrd").read_bytes()[:900])
    table = "Case ID;Image;Mask\n006;cut.nrrd;mask.nrrd\n;;\n007;.\\ct.nrrd;mask.nrrd \n"
    (tmp_path / "cases.csv").write_text(table, "utf-8-sig", newline="\r\n")
    open_worklist(reader, tmp_path)
    assert "cut.nrrd" in reader.notice
    reader.click("nextCase")
    reader.wait()
    assert (reader.report.case_id, len(reader.report.lesions)) == ("007", 1)


def test_a_worklist_gives_a_new_report_the_tables_patient_and_date(reader, tmp_path):
    image = liver_case().image
    write_image(tmp_path / "ct.nrrd", image)
    write_labelmap(tmp_path / "mask.nrrd", image, {1: Region.of(LIVER), 2: Region.of(LARGE)})
    table = "case_id,image,mask,patient_id,study_date\na,ct.nrrd,mask.nrrd,4711,2024-03-31\n"
    (tmp_path / "cases.csv").write_text(table)
    open_worklist(reader, tmp_path)
    expected = read_case(tmp_path / "ct.nrrd", patient_id="4711", study_date="2024-03-31")
    assert (reader.report.patient_key, reader.report.study) == (expected.patient_key, study_of(expected))


def test_a_worklist_resumes_with_the_reader_s_corrections_and_keeps_readers_apart(readers, tmp_path):
    for seed in range(2):
        image = liver_case(seed).image
        write_image(tmp_path / f"{seed}.nrrd", image)
        write_labelmap(tmp_path / "mask.nrrd", image, {1: Region.of(LIVER), 2: Region.of(LARGE)})
    (tmp_path / "cases.csv").write_text("case_id,image,mask\n=1+1,0.nrrd,mask.nrrd\n../x,1.nrrd,mask.nrrd\n")
    reader = readers()
    open_worklist(reader, tmp_path)
    assert (reader["reader"].enabled, reader["volume"].enabled) == (False, False)
    reader.press("A")
    reader.click("sign")
    reader.answer("Sign")
    reader.wait()
    reader.click("nextCase")
    reader.wait()
    assert (
        len(ReportNodes.reportNodes(reader.scene.mrml))
        == reader.scene.mrml.GetNumberOfNodesByClass("vtkMRMLVolumeNode")
        == 1
    )
    erase(reader.controller.inputs.segmentation, reader.report.lesions[0].segment_id, lambda k, j, i: i < 3)
    reader.wait()
    reader.press("A")
    left = reader.report
    assert left.lesions[0].answers["density"].decision

    reader = readers()
    open_worklist(reader, tmp_path)
    assert [reader["worklistCases"].itemText(n) for n in range(2)] == [
        "=1+1  ·  ✓ signed",
        "../x  ·  started",
    ]
    assert [(f.mask_hash, f.answers) for f in reader.report.lesions] == [
        (f.mask_hash, f.answers) for f in left.lesions
    ]
    reader.click("closeWorklist")
    assert not ReportNodes.reportNodes(reader.scene.mrml)

    reader["reader"].text = "Reader B"
    open_worklist(reader, tmp_path)
    assert (reader.report.case_id, reader.report.readers) == ("=1+1", ())


def teach(reader, folder):
    reader["studyBox"].collapsed = False
    reader["studyTabs"].currentIndex = 1
    reader["teachReports"].text, reader["teachPacks"].text = str(folder / "reports"), str(folder / "packs")
    reader.click("teach")


def test_teaching_shows_old_and_new_before_the_user_switches(reader, tmp_path):
    for seed in range(30):
        dark = seed % 2
        case = ball_case(6, lesion_hu=40 if dark else 85, spacing=(2, 2, 2), seed=seed)
        density = "hypodense" if dark else "isodense"  # This reader draws the line lower than the pack does.
        save_reviewed(
            replace(case, id=f"case {seed}"), tmp_path / "reports" / f"{seed}.json", density=density
        )
    teach(reader, tmp_path)
    reader.wait(lambda: reader["usePack"].visible)
    assert reader.rows("lessons") == [["density", "30", "0.500", "0.500", "1.000", "taught"]], reader[
        "teachState"
    ].text
    assert reader["pack"].currentText == "liver-ct"
    reader.click("usePack")
    reader.annotate(ball_case(6, lesion_hu=85, spacing=(2, 2, 2), seed=99))
    assert (reader.report.pack.name, reader.report.lesions[0].answers["density"].value) == (
        "liver-ct-taught-1",
        "isodense",
    )


def test_teaching_can_be_cancelled_and_says_why_it_fails(reader, tmp_path):
    teach(reader, tmp_path)
    reader.click("cancelTeach")
    assert reader["teachState"].text == "Cancelled."
    reader.click("teach")
    reader.wait(lambda: reader["usePack"].visible)
    assert ("reports" in reader["teachState"].text, reader["usePack"].enabled) == (True, False)


def test_cases_like_this_one_come_with_what_their_readers_said(reader, tmp_path):
    for name, case in (("like", liver_case(1, [LARGE])), ("unlike", ball_case(5, lesion_hu=190))):
        save_reviewed(replace(case, id=name), tmp_path / f"{name}.json", rim="thin")
    reader.annotate(liver_case(lesions=[LARGE]))
    reader.open_tab("Compare")
    reader.choose("compareWith", "Cases like")
    reader["precedentFolder"].text = str(tmp_path)
    reader.click("findPrecedents")
    reader.wait()
    assert [row[:2] for row in reader.rows("precedents")[:3]] == [
        ["like", "Reader B"],
        ["Rim", "thin"],
        ["unlike", "Reader B"],
    ]


def test_estimated_couinaud_segments_become_a_segmentation_of_their_own(reader):
    case = demo_case()
    inputs = reader.annotate(replace(case, lesions=case.lesions[-1:]))
    reader.open_tab("Outline")
    reader.click("couinaud")
    reader.wait()
    segments = Segments.segmentsOf(reader.scene.mrml.GetFirstNodeByName("Couinaud segments (estimated)"))
    assert [each.name for each in segments] == ["I", "II", "III", "IV", "V", "VI", "VII", "VIII"]
    assert sum(each.region.count for each in segments) == case.organ.count
    assert reader["segmentation"].currentNode() is inputs.segmentation


def test_a_volume_from_the_dicom_database_is_exported_as_sr_and_seg(reader, data, tmp_path):
    zipfile.ZipFile(data / "dicom" / "crlm_1006_ct.zip").extractall(tmp_path / "ct")
    image = read_image(tmp_path / "ct")
    files = {
        pydicom.dcmread(path, stop_before_pixels=True).SOPInstanceUID: str(path) for path in image.dicom_files
    }
    slicer.dicomDatabase.files.update(files)
    volume = reader.scene.add_volume(image.voxels)
    volume.SetIJKToRASMatrix(Geometry.ijkToRasOf(image.grid))
    volume.SetAttribute("DICOM.instanceUIDs", " ".join(files))
    lesion = Region.of(ellipsoid(image.grid.shape, image.grid.spacing_mm, 9, (0, 0, -60)))
    Drawing.addSegmentation(volume, "outlines", [Drawing.Shape("Lesion", lesion)], image.grid)
    reader.annotate()
    reader.with_file(tmp_path / "report.dcm", lambda: reader.click("export.dcm"))
    assert read_report(tmp_path / "report.dcm").lesions[0].mask_hash == lesion.digest, reader.notice
    assert read_case(tmp_path / "ct", [tmp_path / "report.seg.dcm"]).lesions[0].region.digest == lesion.digest


def test_a_pack_for_whole_images_needs_no_segmentation(reader, data):
    picture = next((data / "radiographs").rglob("*.png"), None) or next((data / "radiographs").rglob("*.jpg"))
    reader.scene.load_picture(picture)
    reader.wait()
    reader.choose("pack", "radiograph")
    reader.annotate()
    expected = annotate(whole_image(read_case(picture)), load_pack("radiograph"))
    assert (reader.report.answers, reader.report.lesions[0].answers) == (
        expected.answers,
        expected.lesions[0].answers,
    )
    reader.press("A")
    assert reader.report.readers == ("Reader A",)
