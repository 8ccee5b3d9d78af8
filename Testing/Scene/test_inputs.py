"""Inputs that break similar tools, through the scene."""

from itertools import permutations, product

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
import vtk
from PIL import Image as Picture

from support.phantoms import ball_case, ellipsoid
from support.scenes import erase, matrix
from vst_annotator.case.assembly import build_case
from vst_annotator.errors import InputError
from vst_annotator.organs.liver.roles import Role
from vst_annotator.reports.report import Status
from VSTAnnotatorLib.Scene import Drawing, Geometry, Segments, Volumes
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.ReportNodes import latestReportNode, reportOf
from VSTAnnotatorLib.Scene.Session import Session, annotate

SHAPE = (40, 48, 56)


def ball(radius=8, offset=(0, 0, 0), shape=SHAPE, spacing=(1, 1, 1)):
    return ellipsoid(shape, spacing, radius, offset)


def ct(*lesions):
    """Liver in fat, with each (mask, HU) drawn into it."""
    voxels = np.full(SHAPE, -100, np.int16)
    voxels[:, 3:-3, 3:-3] = 110
    for mask, hu in lesions:
        voxels[mask] = hu
    return voxels


def moved(*shift, scale=1):
    affine = np.diag([*np.broadcast_to(scale, 3), 1.0])
    affine[:3, 3] = shift
    return affine


def case_of(volume, segmentation):
    return build_case(Volumes.snapshot(volume)(), Segments.segmentsOf(segmentation))


def one_lesion(scene, mask_to_ras=None, mask=None):
    lesion = ball(offset=(2, -5, 7))
    return scene.add_volume(ct((lesion, 40))), scene.add_labels(
        lesion if mask is None else mask, {1: "Lesion"}, mask_to_ras
    )


def test_an_origin_that_is_off_by_a_tenth_of_a_micron_changes_nothing(scene):
    clean, off = case_of(*one_lesion(scene)), case_of(*one_lesion(scene, moved(1e-4, -1e-4, 1e-4)))
    assert (off.lesions[0].id, off.notes) == (clean.lesions[0].id, ())


def test_a_mask_200_mm_away_is_refused_with_both_extents(scene):
    with pytest.raises(InputError, match=r"S 199\.5 to 239\.5 mm.*S -0\.5 to 39\.5 mm"):
        case_of(*one_lesion(scene, moved(0, 0, 200)))


def test_a_partial_overlap_reports_the_share_that_is_lost(scene):
    assert "50% of" in case_of(*one_lesion(scene, moved(0, 0, 18))).notes[0]


def test_all_48_axis_orders_of_image_or_mask_give_the_same_lesion(scene):
    lesion = ball((5, 7, 9), (2, -5, 7))
    volume, segmentation = scene.add_volume(ct((lesion, 40))), scene.add_labels(lesion, {1: "Lesion"})
    expected = case_of(volume, segmentation)
    for order, flips in product(permutations(range(3)), product((False, True), repeat=3)):
        affine = np.eye(4)
        affine[:3, :3] = 0
        for stored, (axis, flip) in enumerate(zip(order, flips, strict=True)):
            affine[2 - axis, 2 - stored], affine[2 - axis, 3] = (-1, SHAPE[axis] - 1) if flip else (1, 0)
        image, mask = (
            np.flip(each.transpose(order), np.flatnonzero(flips)) for each in (ct((lesion, 40)), lesion)
        )
        for nodes in (
            (scene.add_volume(image, affine), segmentation),
            (volume, scene.add_labels(mask, {1: "Lesion"}, affine)),
        ):
            case = case_of(*nodes)
            assert (case.id, case.image.grid, case.lesions[0].id) == (
                expected.id,
                expected.image.grid,
                expected.lesions[0].id,
            )


def test_an_oblique_volume_with_rounded_cosines_is_read(scene):
    affine = np.eye(4)
    affine[1:3, 1:3] = [[0.966, -0.259], [0.259, 0.966]]
    case = case_of(
        scene.add_volume(ct((ball(), 40)), affine), scene.add_labels(ball(), {1: "Lesion"}, affine)
    )
    assert case.lesions[0].region.count == ball().sum()


def slice_warp(shifts_ras):
    """What Slicer's DICOM loader makes for tilted or uneven slices: a grid of 2 × 2 corners a slice."""
    grid = vtk.vtkImageData()
    Geometry.fill(grid, np.tile(np.asarray(shifts_ras, float)[:, None, None], (1, 2, 2, 1)))
    grid.SetSpacing(SHAPE[2], SHAPE[1], 1)
    warp = slicer.vtkOrientedGridTransform()
    warp.SetDisplacementGridData(grid)
    return warp


def extents_mm(case):
    points = case.image.grid.to_world(case.lesions[0].region.indices())
    return 2 * np.sqrt(5 * np.linalg.eigvalsh(np.cov(points.T)))


TILT = np.arange(SHAPE[0])[:, None] * (0, np.tan(np.radians(20)), 0) - (0, 7, 0)
UNEVEN = (np.arange(SHAPE[0])[:, None] > 19) * np.array([0, 0, 2.0])


@pytest.mark.parametrize("shifts", [TILT, UNEVEN], ids=["gantry tilt", "uneven slices"])
@pytest.mark.parametrize("drawn_in", ["world", "the volume's own slices"])
def test_a_sphere_under_an_acquisition_transform_is_still_a_sphere(scene, shifts, drawn_in):
    points = np.moveaxis(np.indices(SHAPE)[::-1], 0, -1) + shifts[:, None, None]
    sphere = np.linalg.norm(points - (27.5, 23.5, 19.5), axis=-1) <= 12
    volume = scene.add_volume(ct((sphere, 40)))
    segmentation = scene.add_labels(ball(12) if drawn_in == "world" else sphere, {1: "Lesion"})
    scene.add_transform(slice_warp(shifts), volume, *[segmentation] * (drawn_in != "world"))
    case = case_of(volume, segmentation)
    assert extents_mm(case) == pytest.approx([24] * 3, abs=0.8)
    region = case.lesions[0].region
    assert case.image.voxels[region.box][region.voxels].mean() == pytest.approx(40, abs=4)
    assert "tilted by 20" in case.notes[0] or "true positions" in case.notes[0]


def test_a_volume_under_a_true_warp_is_measured_where_it_is_shown(scene):
    volume, segmentation = scene.add_volume(ct((ball(), 40))), scene.add_labels(ball(), {1: "Lesion"})
    corners = np.array(list(product((0, 55), (0, 47), (0, 39))), float)
    warp = vtk.vtkThinPlateSplineTransform()
    warp.SetBasisToR()
    for setter, centre in ((warp.SetSourceLandmarks, 27.5), (warp.SetTargetLandmarks, 31.5)):
        points = vtk.vtkPoints()
        for point in (*corners, (centre, 23.5, 19.5)):
            points.InsertNextPoint(point)
        setter(points)
    scene.add_transform(warp, volume, segmentation)
    measured = annotate(volume, segmentation).lesions[0].measurements
    assert (measured.centroid_mm[0], measured.mean_hu) == (
        pytest.approx(-31, abs=0.7),
        pytest.approx(40, abs=5),
    )


def test_a_scaling_parent_transform_is_measured_in_world_space_and_the_scene_is_unchanged(scene):
    volume, segmentation = one_lesion(scene, mask=ball((16, 8, 8)))
    halve = vtk.vtkTransform()
    halve.SetMatrix(matrix(moved(0, 0, 10, scale=(1, 1, 0.5))))
    transform = scene.add_transform(halve, segmentation)
    before = Segments.modifiedTime(segmentation)
    assert extents_mm(case_of(volume, segmentation)) == pytest.approx([16] * 3, abs=0.5)
    assert (Segments.modifiedTime(segmentation), segmentation.GetParentTransformNode()) == (before, transform)


def test_segments_that_share_a_layer_give_their_own_results(scene):
    dark, bright = ball(7, (0, 0, -12)), ball(6, (0, 0, 12))
    segmentation = scene.add_labels(dark + 2 * bright, {1: "Lesion A", 2: "Lesion B"})
    assert segmentation.GetSegmentation().GetNumberOfLayers() == 1
    report = annotate(scene.add_volume(ct((dark, 20), (bright, 80))), segmentation)
    assert [finding.measurements.mean_hu for finding in report.lesions] == [20, 80]


def test_a_lesion_and_the_liver_on_two_layers_with_one_label_are_both_whole(scene):
    segmentation = scene.add_labels(ball(), {1: "Lesion"}, node=scene.add_labels(ball(18), {1: "Liver"}))
    case = case_of(scene.add_volume(ct((ball(), 40))), segmentation)
    assert (case.lesions[0].region.count, case.organ.count) == (ball().sum(), ball(18).sum())


def test_a_cropped_mask_and_one_at_twice_the_resolution_are_placed_by_geometry(scene):
    lesion, expected = ball(offset=(2, -5, 7)), case_of(*one_lesion(scene)).lesions[0].id
    cropped = one_lesion(scene, moved(20, 5, 10), lesion[10:, 5:, 20:])
    finer = one_lesion(scene, moved(-0.25, -0.25, -0.25, scale=0.5), np.kron(lesion, np.ones((2, 2, 2))))
    assert [case_of(*nodes).lesions[0].id for nodes in (cropped, finer)] == [expected] * 2


def test_renaming_segments_and_erasing_an_island_keep_each_id_and_decision(scene):
    labels = np.zeros(SHAPE, np.uint8)
    for row, column in product(range(7), range(10)):
        labels[10:13, 5 + 5 * row : 8 + 5 * row, 4 + 5 * column : 7 + 5 * column] = 1
    labels[ball(5, (10, 0, 0))] = 2
    segmentation = scene.add_labels(labels, {1: "Metastases", 2: "Cyst"})
    session = Session(Inputs(scene.add_volume(ct((labels > 0, 40))), segmentation))
    reading = session.apply(session.prepare()(), reader="Reader A")
    for finding in reading.report.lesions:
        reading.decide(finding.id, "density", "hypodense")
    before = {finding.id for finding in reading.report.lesions}
    for segment_id in ("Segment_1", "Segment_2"):
        segmentation.GetSegmentation().GetSegment(segment_id).SetName("Spleen?")
    erase(segmentation, "Segment_1", lambda k, j, i: (j < 9) & (i < 8))
    after = session.apply(session.prepare()(), reader="Reader A").report.lesions
    assert (len(before), len(after)) == (71, 70)
    assert all(each.id in before and each.answers["density"].status is Status.ANSWERED for each in after)


@pytest.mark.parametrize("value", [np.uint8(255), np.float32(0.00392)])
def test_a_mask_file_with_one_odd_value_is_the_lesion(scene, tmp_path, value):
    for name, voxels in (("ct", ct((ball(), 40))), ("mask", ball() * value)):
        sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / f"{name}.nrrd")
    volume, mask = (scene.load_volume(tmp_path / f"{name}.nrrd") for name in ("ct", "mask"))
    case = case_of(volume, Drawing.segmentationFrom(mask))
    assert [lesion.region.count for lesion in case.lesions] == [ball().sum()]


def test_a_continuous_map_is_refused_with_advice(scene):
    with pytest.raises(InputError, match="Threshold it"):
        Drawing.segmentationFrom(scene.add_volume(np.random.default_rng(0).random(SHAPE)))


def test_segments_of_no_one_and_two_voxels_are_too_small_and_the_others_finish(scene):
    labels = ball().astype(np.uint8)
    labels[2, 9, 9], labels[2, 20, 20:22] = 2, 3
    segmentation = scene.add_labels(labels, {1: "Lesion", 2: "Lesion", 3: "Lesion"})
    segmentation.GetSegmentation().AddEmptySegment("", "Lesion")
    proposals = [
        each.answers["density"].proposal
        for each in annotate(scene.add_volume(ct((ball(), 40))), segmentation).lesions
    ]
    assert [each.value or each.reason for each in proposals] == [
        "hypodense",
        "Too small (2 voxels).",
        "Too small (1 voxel).",
        "Too small (0 voxels).",
    ]


def test_two_lesions_on_one_slice_each_get_in_plane_terms(scene):
    first, second = ball(8, (-9.5, 0, -12)), ball(7, (9.5, 0, 12))
    labels = np.zeros(SHAPE, bool)
    labels[10], labels[29] = first[10], second[29]
    report = annotate(scene.add_volume(ct((first | second, 40))), scene.add_labels(labels, {1: "Lesion"}))
    assert [(each.measurements.slice_count, each.answers["density"].value) for each in report.lesions] == [
        (1, "hypodense")
    ] * 2
    assert [each.measurements.volume_ml for each in report.lesions] == [None] * 2


def test_a_lesion_cut_by_the_edge_says_so(scene):
    cut = ball(10, (-17, 0, 0))
    shape = (
        annotate(scene.add_volume(ct((cut, 40))), scene.add_labels(cut, {1: "Lesion"}))
        .lesions[0]
        .answers["shape"]
    )
    assert shape.status is Status.NOT_ASSESSED
    assert "cut" in shape.proposal.reason


def test_no_margin_is_read_from_a_cut(scene):
    cut = ball(12, (0, 0, -24))
    answers = (
        annotate(scene.add_volume(ct((cut, 40))), scene.add_labels(cut, {1: "Lesion"})).lesions[0].answers
    )
    assert answers["margin_contour"].value in ("smooth", "")


def test_the_lung_pack_describes_a_nodule_at_which_the_crop_ends(scene):
    nodule = ball(7)[13:27]
    volume = scene.add_volume(np.where(nodule, 30, -850).astype(np.int16))
    (finding,) = annotate(volume, scene.add_labels(nodule, {1: "Nodule"}), pack="lung-nodule-ct").lesions
    assert finding.answers["calcification"].value == "absent"


@pytest.mark.parametrize("dome", [False, True])
def test_without_a_liver_mask_fat_or_lung_beside_a_lesion_is_not_nearby_liver(scene, dome):
    lesion = ball(8, (0, -13, 0))
    lung = np.broadcast_to(np.arange(SHAPE[0])[:, None, None] > 22, SHAPE) & dome
    report = annotate(
        scene.add_volume(ct((lung, -850), (lesion, 80))), scene.add_labels(lesion, {1: "Lesion"})
    )
    assert report.lesions[0].answers["density"].value in ("hypodense", "")


def test_renamed_totalsegmentator_segments_are_known_by_their_ids(scene):
    node = scene.mrml.AddNewNodeByClass("vtkMRMLSegmentationNode")
    for segment_id in ("liver", "spleen", "liver_tumor", "portal_vein_and_splenic_vein"):
        node.GetSegmentation().AddEmptySegment(segment_id, "Structure")
    assert [each.role for each in Segments.withRoles(node)] == [
        Role.LIVER,
        "ignore",
        "lesion",
        Role.PORTAL_VEIN,
    ]


def test_segments_that_say_nothing_of_themselves_are_not_guessed(scene):
    segmentation = scene.add_labels(ball(18).astype(np.uint8) + ball(), {1: "Segment_1", 2: "Segment_2"})
    with pytest.raises(InputError, match=r'"Segment_1", "Segment_2"\. Give each a role'):
        case_of(scene.add_volume(ct()), segmentation)


def test_a_segmentation_of_surfaces_is_read_and_left_as_it_was(scene):
    volume, segmentation = one_lesion(scene)
    segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    segmentation.CreateClosedSurfaceRepresentation()
    segmentation.SetSourceRepresentationToClosedSurface()
    segmentation.RemoveBinaryLabelmapRepresentation()
    assert case_of(volume, segmentation).lesions[0].region.count == pytest.approx(ball().sum(), rel=0.1)
    assert not segmentation.GetSegmentation().ContainsRepresentation(Segments.LABELMAP)


def test_a_grey_picture_stored_as_rgb_is_one_slice_in_pixels(scene, tmp_path):
    grey = np.arange(48 * 56, dtype=np.uint8).reshape(48, 56)
    Picture.fromarray(grey).convert("RGB").save(tmp_path / "picture.png")
    image = Volumes.snapshot(scene.load_picture(tmp_path / "picture.png"))()
    assert (image.voxels.tolist(), image.colour, image.calibrated) == ([grey.tolist()], None, False)


def test_a_print_resolution_is_not_taken_for_a_pixel_size(scene, tmp_path):
    Picture.new("L", (56, 48)).save(tmp_path / "picture.jpg", dpi=(300, 300))
    volume = scene.load_picture(tmp_path / "picture.jpg")
    with pytest.raises(InputError, match="print resolution"):
        Volumes.snapshot(volume)
    assert Volumes.snapshot(volume, whole=True)().grid.spacing_mm == (1, 1, 1)
    volume.SetSpacing(0.2, 0.2, 1)
    assert Volumes.snapshot(volume)().calibrated


def test_frames_are_never_read_as_slices_or_channels(scene):
    with pytest.raises(InputError, match="Choose one frame"):
        Volumes.snapshot(scene.add_volume(np.zeros((*SHAPE, 5), np.int16)))


@pytest.mark.parametrize("kind", ["MR", "8 bits", "offset"])
def test_an_image_that_is_not_in_hounsfield_units_gets_no_term_that_rests_on_them(scene, kind):
    voxels = ct((ball(), 40))
    volume = scene.add_volume(
        {"MR": voxels, "8 bits": (voxels + 100).astype(np.uint8), "offset": voxels + 1024}[kind]
    )
    if kind == "MR":
        hierarchy = scene.mrml.GetSubjectHierarchyNode()
        hierarchy.SetItemAttribute(
            hierarchy.CreateItem(hierarchy.GetSceneItemID(), volume), "DICOM.Modality", "MR"
        )
    answer = annotate(volume, scene.add_labels(ball(), {1: "Lesion"})).lesions[0].answers["attenuation"]
    assert "not in Hounsfield units" in answer.proposal.reason


@pytest.mark.parametrize("odd", [np.nan, 1e9, -3024])
def test_one_odd_voxel_leaves_a_report_that_reads_back(scene, odd):
    voxels = ct((ball(), 40)).astype(np.float32)
    voxels[20, 24, 28] = odd
    volume, segmentation = scene.add_volume(voxels), scene.add_labels(ball(), {1: "Lesion"})
    report = annotate(volume, segmentation)
    assert reportOf(latestReportNode(volume, segmentation)) == report
    assert report.lesions[0].measurements.long_axis_mm == pytest.approx(16, abs=1)


def test_the_image_is_a_copy_that_a_thread_can_keep(scene):
    inputs = scene.add_case(ball_case(5))
    image = Volumes.snapshot(inputs.volume)()
    assert not np.shares_memory(image.voxels, Geometry.arrayOf(inputs.volume.GetImageData()))


def test_an_rgba_picture_is_a_mask(scene):
    pixels = np.where(ball()[20:21, ..., None], np.uint8([255, 0, 0, 255]), np.uint8([0, 0, 0, 255]))
    (segment,) = Segments.segmentsOf(Drawing.segmentationFrom(scene.add_volume(pixels)))
    assert (segment.role, segment.region.count) == ("lesion", ball()[20].sum())


def test_a_volume_whose_file_could_not_be_read_is_refused_by_name(scene):
    with pytest.raises(InputError, match='"truncated" holds no image'):
        Volumes.snapshot(scene.mrml.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "truncated"))
