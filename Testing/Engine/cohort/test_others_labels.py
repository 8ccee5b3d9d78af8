import csv

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

import vst_annotator as vst
from support.command import vst as command
from support.dicom_files import save_series
from support.dicom_segs import save_seg
from support.others_labels import individual, save_aim, save_onlira, shape
from support.reports import finding, report_of
from vst_annotator.cohort.labels.aim_terms import aim_labels
from vst_annotator.cohort.labels.rdf_terms import rdf_labels
from vst_annotator.cohort.labels.reading import rows_of_aim
from vst_annotator.errors import InputError
from vst_annotator.io.aim import read_aim
from vst_annotator.packs.models import model_of
from vst_annotator.packs.storage import load_pack

TERMS = load_pack("liver-ct").terms
DENSITY, MARGIN = "Average Lesion Density: Hypo to Hyperdense", "Margin Boundary"
DARK, BRIGHT = (DENSITY, "RID6042", "hypodense"), (DENSITY, "RID6044", "hyperdense")
SQUARE = [(20, 10), (30, 10), (30, 24), (20, 24)]  # Columns 20 to 29 of rows 10 to 23.
CIRCLE = [(24.5 + 9 * np.cos(angle), 20.5 + 9 * np.sin(angle)) for angle in np.arange(8) * np.pi / 4]


def scan(seed=0, contrast_hu=-60):
    """A ball with a radius of 9 mm, around column 24 and row 20 of slice 7."""
    slices, rows, columns = np.indices((15, 44, 56))
    inside = np.sqrt((2 * (slices - 7)) ** 2 + (rows - 20) ** 2 + (columns - 24) ** 2) <= 9
    return np.random.default_rng(seed).normal(100, 5, inside.shape).round() + contrast_hu * inside, inside


def series(folder, voxels, **attributes):
    """The files, and the UID of each slice."""
    files = save_series(folder, voxels, [(-30, 5, 2 * k) for k in range(len(voxels))], **attributes)
    return files, [pydicom.dcmread(file).SOPInstanceUID for file in files]


def lesion_of(folder):
    (row,) = rows_of_aim([folder], None, ["density"], {}).rows
    (lesion,) = row.marks.read(row, (), None).lesions
    return lesion.region


def labels_of(tmp_path, term, *annotations):
    files = [save_aim(tmp_path / f"{n}.json", answers) for n, answers in enumerate(annotations)]
    labels = aim_labels([one for file in files for one in read_aim(file)], [term], TERMS)
    return [cells[term] for cells in labels.cells], labels


@pytest.mark.parametrize("name", ["a.json", "a.xml"])
def test_an_outline_covers_the_very_pixels_that_were_drawn(tmp_path, name):
    _, uids = series(tmp_path / "ct", scan()[0])
    hole = shape("Polyline", uids[3], [(22, 12), (24, 12), (24, 15), (22, 15)], included=False)
    save_aim(tmp_path / name, [DARK], [hole, *(shape("Polyline", uids[k], SQUARE) for k in (3, 4))])
    region = lesion_of(tmp_path)
    assert (region.start, region.stop, region.count) == ((3, 10, 20), (5, 24, 30), 2 * 140 - 6)


def test_a_spline_is_the_curve_through_its_points(tmp_path):
    _, uids = series(tmp_path / "ct", scan()[0])
    save_aim(tmp_path / "a.json", [DARK], [shape("Spline", uids[7], CIRCLE)])
    assert lesion_of(tmp_path).count == pytest.approx(np.pi * 81, rel=0.03)  # The polygon has 10% less.


@pytest.mark.parametrize(
    ("kind", "points"),
    [
        ("MultiPoint", [(15.5, 20.5), (33.5, 20.5)]),
        ("Circle", [(24.5, 20.5), (33.5, 20.5)]),
        ("Point", [(24.5, 20.5)]),
    ],
)
def test_a_mere_mark_has_its_lesion_outlined(tmp_path, kind, points):
    voxels, inside = scan()
    _, uids = series(tmp_path / "ct", voxels)
    save_aim(tmp_path / "a.json", [DARK], [shape(kind, uids[7], points)])
    region = lesion_of(tmp_path)
    assert region.centroid == pytest.approx((7, 20, 24), abs=0.7)
    assert region.count == pytest.approx(inside.sum(), rel=0.35)


def test_a_segmentation_is_found_by_its_uid(tmp_path):
    voxels, inside = scan()
    required = dict.fromkeys(["StudyID", "StudyDate", "StudyTime", "AccessionNumber", "PatientSex"], "")
    files, uids = series(tmp_path / "ct", voxels, **required)
    seg = pydicom.dcmread(save_seg(tmp_path / "seg.dcm", files, 2 * inside.astype(np.uint8)))
    entity = {
        "sopInstanceUid": {"root": seg.SOPInstanceUID},
        "referencedSopInstanceUid": {"root": uids[0]},
        "segmentNumber": {"value": 2},
    }
    save_aim(tmp_path / "a.xml", [DARK], segmentationEntityCollection={"SegmentationEntity": [entity]})
    assert lesion_of(tmp_path).count == inside.sum()


def test_codes_find_their_term_and_an_answer_that_fits_no_value_is_reported(tmp_path):
    found, labels = labels_of(
        tmp_path,
        "density",
        [DARK],
        [(DENSITY, "RID6043", "isodense")],  # The vocabulary has another code for it.
        [(DENSITY, "RID45673", "iso to slightly hypodense")],
        [DARK, BRIGHT],
        [(MARGIN, "RID5707", "circumscribed margin")],
    )
    assert found == [("hypodense",), ("isodense",), (), (), ()]
    assert labels.unread == [("density", "iso to slightly hypodense"), ("density", "hyperdense|hypodense")]


def test_a_tick_box_is_absent_only_where_its_template_was_used(tmp_path):
    ticked = save_aim(tmp_path / "a.json", [("Special Features", "RID5196", "calcification")])
    others = save_aim(tmp_path / "b.json", [DARK]), save_aim(tmp_path / "c.json", [DARK], template="RECIST")
    labels = aim_labels([read_aim(file)[0] for file in (ticked, *others)], ["calcification"], TERMS)
    assert [cells["calcification"] for cells in labels.cells] == [("present",), ("absent",), ()]


def test_present_answers_only_the_question_that_it_was_given_to(tmp_path):
    answers = [("Gas", "RID28472", "present")], [("Gas", "RID28473", "absent")]
    assert labels_of(tmp_path, "gas", *answers)[0] == [("present",), ("absent",)]
    with pytest.raises(InputError, match=r'No annotation answers "fat".*terms: gas\..*gas \(2\)'):
        labels_of(tmp_path, "fat", *answers)


def test_any_question_is_a_term_with_its_own_codes(tmp_path):
    thin, target = ("Pattern(s)", "RID43309", "thin rim"), ("Pattern(s)", "RID43320", "target enhancement")
    found, labels = labels_of(tmp_path, "pattern_s", [thin, target], [thin])
    term = labels.vocabulary["pattern_s"]
    assert found == [("thin rim", "target enhancement"), ("thin rim",)]
    assert (term.scale, term.label, term.values[1].codes[0].value) == ("multiple", "Pattern(s)", "RID43309")


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]>',
        '<!DOCTYPE a SYSTEM "secret.txt">',
        '<!DOCTYPE a [<!ENTITY d "xx"><!ENTITY e "&d;&d;">]>',
        '<!DOCTYPE a [<!ENTITY % p "x">]>',
        f'<!DOCTYPE a [<!ENTITY e "{"x" * 201}">]>',
        '<!DOCTYPE a [<!ATTLIST a b CDATA "x">]>',
    ],
)
def test_xml_may_neither_read_files_nor_grow(tmp_path, doctype):
    (tmp_path / "secret.txt").write_text("secret")
    path = tmp_path / "a.xml"
    path.write_text(f"{doctype}<ImageAnnotationCollection>&e;</ImageAnnotationCollection>")
    for read in (lambda: read_aim(path), lambda: rdf_labels([(path, "")], ["density"], TERMS)):
        with pytest.raises(InputError, match=r"another file|without bound"):
            read()


@pytest.mark.parametrize(
    "content", ['{"ImageAnnotationCollection": 3}', '{"ImageAnnotationCollection": {', "[1]", "{}"]
)
def test_a_damaged_annotation_is_refused(tmp_path, content):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match="Cannot read the annotation"):
        read_aim(tmp_path / "a.json")


def test_one_command_trains_from_annotations_with_a_learner_for_each_term(tmp_path):
    margins = (MARGIN, "RID5707", "circumscribed margin"), (MARGIN, "RID45666", "neither")
    for n in range(12):
        _, uids = series(tmp_path / "pacs", scan(n, 60 if n % 2 else -60)[0][6:9], PatientID=f"P{n}")
        answers = [BRIGHT if n % 2 else DARK, margins[n // 6]]
        save_aim(tmp_path / "aim" / f"{n}.xml", answers, [shape("Spline", uids[1], CIRCLE)], f"P{n}")
    options = "aim", "--terms", "density,margin_boundary", "--families", "intensity", "-o", "pack"
    refusal = command("train", *options, ok=False, cwd=tmp_path).stderr
    assert "0.xml, Lesion1: its image" in refusal
    assert "--images" in refusal
    learners = "--learner", "margin_boundary=similar"
    printed = command("train", *options, "--images", "pacs", *learners, cwd=tmp_path).stdout
    assert "density=kernel, margin_boundary=similar" in printed
    assert "grouped by patient." in printed
    voxels, inside = scan(99, 60)
    inside[:7] = inside[8:] = False
    case = vst.read_case(series(tmp_path / "new", voxels)[0][0].parent, inside)
    assert vst.annotate(case, tmp_path / "pack").lesions[0].answers["density"].value == "hyperdense"


CASE = (
    individual("liver", "Liver", hasLiverContour="nodular", hasDensity="heterogeneous"),
    individual("left", "LeftPortalVein", "HepaticPortalVein", hasLumenType="obliterated"),
    individual("trunk", "HepaticPortalVein", hasLumenType="open"),
    individual("s7", "SegmentVII", "Segment"),
    individual("cyst", "PureCystic", "Cystic", "LesionComposition"),
    individual("wall", "Wall", isCalcified=True),
    individual(
        "lesion",
        "Lesion",
        hasAreaDensity="Hypodense",
        hasAreaShape="round",
        hasAreaMarginType="well defined",
        hasDensity="homogeneous",
        hasCalcification="NA",
        isCalcified=False,
        isLocatedInSegment="#s7",
        isCloseToVein="#left",
        hasLesionComposition="#cyst",
        hasLesionComponent="#wall",
    ),
)


def test_onlira_from_an_ontology_editor_answers_our_terms_and_its_own(tmp_path):
    expected = {
        "density": "hypodense",
        "shape": "round",
        "margin_definition": "circumscribed",
        "uniformity": "homogeneous",
        "liver_uniformity": "heterogeneous",
        "calcification": "absent",
        "wall_calcification": "present",
        "segment": "VII",
        "composition": "purely cystic",
        "portal_vein_lumen": "patent",
        "left_portal_vein_lumen": "occluded",
        "hasAreaMarginType": "well defined",
        "Liver.hasLiverContour": "nodular",
    }
    files = [(save_onlira(tmp_path / "a.rdf", *CASE), "")]
    (cells,) = rdf_labels(files, list(expected), TERMS).cells
    assert cells == {name.lower(): (value,) for name, value in expected.items()}
    with pytest.raises(InputError, match=r'No file answers "calcification_type".*density.*Wall\.isCalcified'):
        rdf_labels(files, ["calcification_type"], TERMS)


def test_one_of_several_lesions_must_be_named(tmp_path):
    path = save_onlira(tmp_path / "a.rdf", *CASE, individual("other", "Lesion", hasAreaDensity="isodense"))
    assert rdf_labels([(path, "other")], ["density"], TERMS).cells == [{"density": ("isodense",)}]
    with pytest.raises(InputError, match="add # and one of its lesions to its name: lesion, other"):
        rdf_labels([(path, "")], ["density"], TERMS)


def test_our_own_proposals_are_never_read_as_labels(tmp_path):
    vst.write_report(report_of(finding(density="hypodense")), tmp_path / "ours.ttl")
    with pytest.raises(InputError, match="a VSTAnnotator report"):
        rdf_labels([(tmp_path / "ours.ttl", "")], ["density"], TERMS)


def test_a_table_of_scans_boxes_and_onlira_files_is_learned_from(tmp_path):
    with (tmp_path / "cases.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["case_id", "image", "lesion_box", "annotation"])
        for n, density in enumerate(["hypodense", "hyperdense"] * 5 + ["mixed"]):
            image = sitk.GetImageFromArray(scan(n, 60 if n % 2 else -60)[0].astype(np.int16))
            image.SetSpacing((1, 1, 2))
            sitk.WriteImage(image, tmp_path / f"{n}.nrrd")
            save_onlira(tmp_path / f"{n}.rdf", individual("lesion", "Lesion", hasAreaDensity=density))
            table.writerow([n, f"{n}.nrrd", "14,10,2,34,30,12", f"{n}.rdf"])
    training = vst.train(
        tmp_path / "cases.csv",
        tmp_path / "pack",
        terms="density",
        families="intensity",
        learner={"Density": "similar"},
    )
    assert training.figures.evaluations["density"].figures["accuracy"].value == 1
    assert "lesions: 1" in training.figures.left_out["density = mixed"]
    assert model_of(training.pack, "density").learner == "similar"
    assert training.pack.terms["density"].codes == TERMS["density"].codes
    with pytest.raises(InputError, match="List such files in a table"):
        vst.evaluate(tmp_path / "0.rdf", terms="density")
