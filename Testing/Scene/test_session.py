from dataclasses import replace

import numpy as np
import pytest

from support.command import vst
from support.phantoms import ball_case, case_of, ellipsoid
from support.scenes import erase
from vst_annotator import read_case, read_report
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError
from vst_annotator.reports.report import Status
from vst_annotator.review.decisions import SignedError
from VSTAnnotatorLib.Scene import Drawing, ReportNodes, Segments
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Session import Session, annotate

NAME = 'a/"b" <i> & Läsion 肝 |;%20'


def content(report):
    lesions = [(each.id, each.mask_hash, each.measurements, each.answers) for each in report.lesions]
    return report.case_id, report.grid, report.mask_hashes, report.notes, report.answers, lesions


@pytest.mark.parametrize("name", ["lits_000", "lits_056", "lits_117", "crlm_1100"])
def test_a_real_case_gives_the_same_report_through_the_scene_as_through_the_command(
    scene, data, tmp_path, name
):
    image, mask = (data / "liver-ct" / f"{name}_{kind}.nrrd" for kind in ("ct", "seg"))
    vst(
        "annotate",
        image,
        mask,
        "--role",
        "liver=1",
        "--role",
        "lesion=2",
        "--phase",
        "portal",
        "-o",
        tmp_path / "r.json",
    )
    volume, segmentation = scene.load_volume(image), scene.load_segmentation(mask)
    for segment in Segments.withRoles(segmentation):
        Segments.setRole(segmentation, segment.id, "liver" if segment.label == 1 else "lesion")
    report = annotate(volume, segmentation, phase="portal")
    assert report.lesions
    assert content(report) == content(read_report(tmp_path / "r.json"))


def test_a_report_its_roles_and_odd_names_survive_saving_and_reopening(scene, tmp_path):
    case = ball_case(8, phase=Phase.PORTAL)
    inputs = scene.add_case(case, "CT* [HU]")
    segments = inputs.segmentation.GetSegmentation()
    for index in range(2):
        segments.GetNthSegment(index).SetName(NAME)
    session = Session(inputs)
    session.finish(reader=NAME)
    session.reading.accept(case.lesions[0].id, "density")
    session.reading.comment(case.lesions[0].id, "density", f"{NAME}\n\\n")
    session.store()
    (tmp_path / "Läsion 肝").mkdir()
    scene.save_and_reopen(tmp_path / "Läsion 肝" / "scene.mrb")
    (node,) = ReportNodes.reportNodes(scene.mrml)
    assert ReportNodes.reportOf(node) == session.reading.report
    reopened = Session(ReportNodes.inputsOf(node), ReportNodes.reportOf(node))
    assert reopened.inputs.phase is Phase.PORTAL
    assert content(reopened.finish()) == content(session.reading.report)


def test_annotating_again_keeps_decisions_and_an_edit_puts_them_out_of_date(scene):
    case = ball_case(8)
    inputs = scene.add_case(case)
    session = Session(inputs)
    session.finish(reader="Reader A")
    session.reading.accept(case.lesions[0].id, "density")
    session.store()
    assert (
        annotate(inputs.volume, inputs.segmentation).lesions[0].answers["density"].status is Status.ACCEPTED
    )
    assert session.isCurrent
    erase(inputs.segmentation, session.reading.report.lesions[0].segment_id, lambda k, j, i: i < 3)
    assert not session.isCurrent
    assert (
        annotate(inputs.volume, inputs.segmentation).lesions[0].answers["density"].status
        is Status.OUT_OF_DATE
    )
    assert len(ReportNodes.reportNodes(scene.mrml)) == 1


def test_the_window_and_a_segment_s_colour_do_not_make_a_report_stale(scene):
    inputs = scene.add_case(ball_case(5))
    session = Session(inputs)
    session.apply(session.prepare()())
    inputs.volume.GetDisplayNode().SetWindowLevel(1000, 0)
    inputs.segmentation.GetSegmentation().GetNthSegment(0).SetColor(1, 0, 0)
    assert session.isCurrent
    inputs.volume.SetOrigin(1, 0, 0)
    assert not session.isCurrent


def test_a_pack_for_lesions_needs_a_segmentation(scene):
    with pytest.raises(InputError, match="Choose a segmentation"):
        annotate(scene.add_case(ball_case(5)).volume)


@pytest.fixture
def two_islands(scene):
    """Liver and lesions on one layer, as a label map loads, and stored upside down."""
    shape = (30, 40, 60)
    labels = ellipsoid(shape, (1, 1, 1), (14, 18, 28)).astype(np.uint8)
    labels[ellipsoid(shape, (1, 1, 1), 7, (0, 0, -12)) | ellipsoid(shape, (1, 1, 1), 5, (3, 0, 12))] = 2
    upside_down = np.diag([1.0, 1, -1, 1])
    volume = scene.add_volume(np.choose(labels, [-100, 110, 40]).astype(np.int16), upside_down)
    session = Session(Inputs(volume, scene.add_labels(labels, {1: "Liver", 2: "Lesions"}, upside_down)))
    session.apply(session.prepare()(), reader="Reader A")
    return session


def digests(session):
    case = session.prepare()().case
    return case.organ.digest, sorted(lesion.region.digest for lesion in case.lesions)


def test_replacing_one_island_leaves_the_other_and_the_liver_and_can_be_undone(two_islands):
    session, before = two_islands, digests(two_islands)
    large, small = session.reading.case.lesions
    grown = Region(np.subtract(large.region.start, 1), np.pad(large.region.voxels, 1, mode="edge"))
    session.exchange([large], [Drawing.oneLesion("Grown", grown)])
    assert digests(session) == (before[0], sorted([small.region.digest, grown.digest]))
    session.undo()
    assert digests(session) == before


def test_merged_islands_stay_one_lesion_in_a_shell_too(scene, two_islands, tmp_path):
    session, before = two_islands, digests(two_islands)
    lesions = session.reading.case.lesions
    merged = Region.union(*(lesion.region for lesion in lesions))
    session.exchange(lesions, [Drawing.oneLesion("Merged", merged)])
    assert digests(session) == (before[0], [merged.digest])
    for node, name in zip(session.inputs.nodes, ("ct.nrrd", "outlines.seg.nrrd"), strict=True):
        storage = scene.mrml.AddNode(node.CreateDefaultStorageNode())
        storage.SetFileName(str(tmp_path / name))
        assert storage.WriteData(node)
    from_files = read_case(tmp_path / "ct.nrrd", [tmp_path / "outlines.seg.nrrd"])
    assert [lesion.region.digest for lesion in from_files.lesions] == [merged.digest]


def test_undo_brings_back_a_segment_that_was_emptied(two_islands):
    session, before = two_islands, digests(two_islands)
    session.exchange(session.reading.case.lesions, [])
    assert session.inputs.segmentation.GetSegmentation().GetSegmentIDs() == ("Segment_1",)
    session.undo()
    assert digests(session) == before


def test_an_edit_made_elsewhere_is_never_undone_by_us(two_islands):
    session = two_islands
    session.exchange(session.reading.case.lesions[:1], [])
    assert session.canUndo
    erase(session.inputs.segmentation, "Segment_2", lambda k, j, i: j < 2)
    assert not session.canUndo


def test_the_outlines_of_a_signed_report_are_not_changed(two_islands):
    session, before = two_islands, digests(two_islands)
    session.finish(reader="Reader A")
    session.reading.sign()
    with pytest.raises(SignedError):
        session.exchange(session.reading.case.lesions, [])
    assert digests(session) == before


def test_touching_lesions_and_a_picture_s_units_come_back_from_nodes_of_our_own_making(scene):
    left, right = np.zeros((2, 1, 20, 20), bool)
    left[0, 5:15, 2:10], right[0, 5:15, 10:16] = True, True
    case = case_of(np.zeros((1, 20, 20), np.uint8), left, right)
    case = replace(
        case,
        notes=("Lengths are in pixels; a & b.", "Two"),
        image=replace(case.image, picture=True, calibrated=False),
    )
    back = Session(scene.add_case(case)).prepare()().case
    assert [each.id for each in back.lesions] == [each.id for each in case.lesions]
    assert (back.image.picture, back.image.calibrated, back.image.modality) == (True, False, "")
    assert back.notes == case.notes
