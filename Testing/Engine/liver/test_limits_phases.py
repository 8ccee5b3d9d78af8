"""Phantoms on both sides of each threshold for enhancement, and for aligning the phases."""

from dataclasses import replace

import numpy as np
import pytest

from support.liver import SharpScene, asking, check
from vst_annotator.case.case import Phase
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.anatomy.phases import AlignedPhase, align_phases

cases = pytest.mark.parametrize


def scan(phase, liver_hu, lesion_hu, part_hu=0, part_share=0.0):
    """A long lesion, a share of whose core differs."""
    scene = SharpScene((2, 2, 2), (26, 28, 80), liver_hu)
    lesion = scene.block((20, 20, 108), hu=lesion_hu)
    scene.paint(lesion & (np.abs(scene.x - 0.5) < 50 * part_share), part_hu)
    return scene.case(lesion, phase=phase)


def study(outlined, *others):
    return asking(replace(outlined, other_phases={other.phase: other.image for other in others}))


@cases(
    ("rise_hu", "enhancement", "uptake"),
    [
        (17, "nonenhancing", "minimal"),
        (23, "enhancing", "moderate"),
        (54, "enhancing", "moderate"),
        (66, "enhancing", "dense"),
    ],
)
def test_the_rise_from_the_unenhanced_phase(rise_hu, enhancement, uptake):
    ask = study(scan(Phase.PORTAL, 130, 35 + rise_hu), scan(Phase.UNENHANCED, 60, 35))
    check(ask("enhancement"), enhancement)
    check(ask("contrast_uptake"), uptake)


@cases(
    ("rise_hu", "share", "expected"),
    [
        (60, 0.06, "nonenhancing"),
        (60, 0.13, "enhancing"),
        (60, 0.27, "enhancing"),
        (27, 0.33, "nonenhancing"),
        (34, 0.33, "enhancing"),
    ],
)
def test_a_part_that_enhances_is_enough(rise_hu, share, expected):
    ask = study(scan(Phase.PORTAL, 110, 35, 35 + rise_hu, share), scan(Phase.UNENHANCED, 60, 35))
    check(ask("enhancement"), expected)


@cases(
    ("lesion_hu", "part_hu", "share", "expected"),
    [
        (85, 0, 0, "no answer: one phase cannot tell"),
        (117, 0, 0, "no answer: one phase cannot tell"),
        (124, 0, 0, "enhancing"),
        (45, 110, 0.33, "no answer: one phase cannot tell"),
        (45, 135, 0.12, "no answer: one phase cannot tell"),
        (45, 146, 0.12, "enhancing"),
        (45, 160, 0.02, "no answer: one phase cannot tell"),
    ],
)
def test_what_one_phase_shows_of_enhancement(lesion_hu, part_hu, share, expected):
    check(study(scan(Phase.PORTAL, 110, lesion_hu, part_hu, share))("enhancement"), expected)


@cases(("share", "expected"), [(0.06, "isovascular"), (0.14, "hypervascular")])
def test_a_part_that_outshines_the_liver_makes_a_lesion_hypervascular(share, expected):
    check(study(scan(Phase.ARTERIAL, 75, 75, 100, share))("vascularity"), expected)


@cases(
    ("later_hu", "washout", "pattern"),
    [
        (86, "present", "early uptake then washout"),
        (93, "absent", "unremarkable"),
        (107, "absent", "unremarkable"),
        (114, "absent", "late retention"),
    ],
)
def test_washout_and_retention_against_a_liver_of_100_hu(later_hu, washout, pattern):
    ask = study(scan(Phase.ARTERIAL, 75, 140), scan(Phase.DELAYED, 100, later_hu))
    check(ask("washout"), washout)
    check(ask("temporal_pattern"), pattern)


def ball_scan(phase, liver_hu, lesion_hu, slice_mm=2, at=(0, 0, 0), radius_mm=40):
    scene = SharpScene((slice_mm, 2, 2), (radius_mm,) * 3, liver_hu, margin_mm=8)
    return scene.case(scene.ball(10, at, hu=lesion_hu), phase=phase)


def moved(case, by_mm):
    grid = replace(case.image.grid, origin_mm=(0, 0, by_mm))
    return replace(case, image=replace(case.image, grid=grid))


@cases(("breath_mm", "expected"), [(26, "50"), (48, "no answer: could not be aligned")])
def test_how_deep_a_breath_is_allowed_for(breath_mm, expected):
    unenhanced = moved(ball_scan(Phase.UNENHANCED, 60, 30), breath_mm)
    check(study(ball_scan(Phase.PORTAL, 110, 80), unenhanced)("enhancement_hu"), expected)


@cases(("breath_mm", "mentioned"), [(1.4, False), (3, True)])
def test_only_a_breath_that_matters_is_mentioned(breath_mm, mentioned):
    ask = study(ball_scan(Phase.PORTAL, 110, 80), moved(ball_scan(Phase.UNENHANCED, 60, 30), breath_mm))
    assert ("breathing" in ask("enhancement_hu").evidence) == mentioned


@cases(("strayed_mm", "followed"), [(6, True), (12, False)])
def test_a_lesion_is_followed_only_a_little_beyond_the_livers_own_shift(strayed_mm, followed):
    unenhanced = ball_scan(Phase.UNENHANCED, 60, 30, at=(0, 0, strayed_mm), radius_mm=56)
    ask = study(ball_scan(Phase.PORTAL, 110, 80, radius_mm=56), unenhanced)
    assert (f"{strayed_mm} mm of breathing" in ask("enhancement_hu").evidence) == followed


@cases(("noise_hu", "expected"), [(19, "enhancing"), (30, "no answer: could not be aligned")])
def test_without_a_liver_mask_a_phase_must_show_the_lesions_edge(noise_hu, expected):
    portal, unenhanced = (SharpScene((2, 2, 2), (90, 90, 90), hu, margin_mm=-40) for hu in (110, 50))
    lesion = portal.ball(10, hu=80)
    unenhanced.ball(10, hu=35)
    ask = study(portal.case(lesion, liver=None), unenhanced.case(phase=Phase.UNENHANCED, noise_hu=noise_hu))
    check(ask("enhancement"), expected)


@cases(("slice_mm", "expected"), [(8, "enhancing"), (12, "no answer: too thick")])
def test_a_phase_needs_two_slices_across_the_lesion(slice_mm, expected):
    ask = study(ball_scan(Phase.PORTAL, 110, 80), ball_scan(Phase.UNENHANCED, 60, 30, slice_mm))
    check(ask("enhancement"), expected)


@cases(("last_slice", "expected"), [(26, "enhancing"), (25, "no answer: does not cover")])
def test_a_phase_must_cover_nearly_all_of_the_core(last_slice, expected):
    unenhanced = ball_scan(Phase.UNENHANCED, 60, 30)
    voxels = unenhanced.image.voxels[: last_slice + 1]
    image = replace(unenhanced.image, voxels=voxels, grid=replace(unenhanced.image.grid, shape=voxels.shape))
    check(study(ball_scan(Phase.PORTAL, 110, 80), replace(unenhanced, image=image))("enhancement"), expected)


@cases(
    ("portal_hu", "expected"),
    [
        (70, "no answer: no clear liver"),
        (90, "hypervascular"),
        (160, "hypervascular"),
        (190, "no answer: no clear liver"),
    ],
)
def test_without_a_mask_the_liver_is_told_from_muscle_by_its_portal_attenuation(portal_hu, expected):
    phases = []
    for phase, liver_hu, lesion_hu in ((Phase.ARTERIAL, 75, 150), (Phase.PORTAL, portal_hu, 20)):
        scene = SharpScene((2, 2, 2))
        scene.hu[:] = np.where(scene.x > 0, liver_hu, 45)
        phases.append(scene.case(scene.ball(10, hu=lesion_hu), phase=phase, liver=None))
    check(study(*phases)("vascularity"), expected)


@cases(("slice_mm", "middle_only"), [(2, False), (4, True), (8, True), (16, False)])
def test_beside_thicker_slices_that_are_used_only_the_cores_middle_is_compared(slice_mm, middle_only):
    scene = SharpScene((2, 2, 2), (40, 40, 40))
    portal = scene.case(scene.block((40, 20, 20), hu=80))
    arterial, unenhanced = ball_scan(Phase.ARTERIAL, 75, 50, slice_mm), ball_scan(Phase.UNENHANCED, 60, 30)
    evidence = study(portal, arterial, unenhanced)("enhancement_hu").evidence
    assert ("middle slices" in evidence) == middle_only


def test_in_another_phase_the_liver_is_sampled_clear_of_the_lesion_and_the_capsule():
    portal, arterial = (SharpScene((1, 1, 1), (40, 40, 40), margin_mm=-8) for _ in range(2))
    liver, lesion = portal.block(48), portal.block(20, hu=60)
    portal.hu[~liver] = arterial.hu[~liver] = -100
    arterial.paint(liver, 95)
    arterial.block(42, hu=75)
    arterial.block(26, hu=95)
    arterial.block(20, hu=140)
    ask = study(portal.case(lesion, liver=liver), arterial.case(phase=Phase.ARTERIAL))
    assert "140 HU against the liver's 75" in ask("vascularity").evidence


@cases(
    ("around_hu", "lesion_hu", "aligned"),
    [(200, 280, True), (350, 500, False), (-90, -140, True), (-180, -280, False)],
)
def test_phases_are_aligned_by_the_edges_of_soft_tissue_and_not_of_bone_or_lung(
    around_hu, lesion_hu, aligned
):
    scene = SharpScene((2, 2, 2), (90, 90, 90), around_hu, margin_mm=-40)
    lesion = scene.ball(10, hu=lesion_hu)
    scene.hu[0, 0, :2] = -1000, 1000
    others = {Phase.UNENHANCED: moved(scene.case(phase=Phase.UNENHANCED), 8).image}
    case = scene.case(lesion, liver=None, other_phases=others)
    found = align_phases(Patch(case, case.lesions[0]))
    assert isinstance(found[Phase.UNENHANCED], AlignedPhase) == aligned


@cases(("contrast_hu", "followed"), [(25, False), (40, True)])
def test_a_lesion_with_a_clear_edge_is_followed_past_a_rib_that_stays_still(contrast_hu, followed):
    phases = []
    for phase, breath_mm in ((Phase.PORTAL, 0), (Phase.UNENHANCED, 8)):
        scene = SharpScene((2, 2, 2), (90, 90, 90), 100, margin_mm=-50)
        scene.hu[0, 0, 0] = -1000
        scene.tube(4, (0, 15, 0), (0, 0, 1), hu=700)
        phases.append(
            scene.case(scene.ball(10, (breath_mm, 0, 0), 100 - contrast_hu), liver=None, phase=phase)
        )
    assert ("8 mm of breathing" in study(*phases)("enhancement_hu").evidence) == followed
