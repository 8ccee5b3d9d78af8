"""Inputs that were mixed up get no answers, and right ones, however rough, get theirs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support import mix_ups
from support.liver import Scene, SharpScene, asking, check, liver_pack
from vst_annotator.case.case import Phase
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.case.organ_type import find_organ
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.io.cases import read_case
from vst_annotator.organs.liver.couinaud import estimate_segments
from vst_annotator.packs.mix_ups import require_no_mix_up
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports import lesion_table, page, text
from vst_annotator.reports.annotation import annotate
from vst_annotator.review.session import Reading

OLD_COPY = Path(__file__).parents[2] / "Samples" / "format-1-packs" / "liver-copy"


def objection(case):
    try:
        require_no_mix_up(case)
    except NotAssessable as reason:
        return str(reason)
    return ""


@pytest.fixture(scope="module")
def path(data):
    return data / "lits" / "abdomens" / "lits_002_ct.nrrd"


@pytest.fixture(scope="module")
def real(path):
    return mix_ups.read_scan(path)


@pytest.fixture(scope="module")
def stranger(path):
    return mix_ups.read_scan(path.with_name("lits_016_ct.nrrd"))


def test_every_wrong_mask_is_named_and_the_right_one_passes(real, stranger):
    assert not objection(real)
    for name, wrong in mix_ups.wrong_masks(real, stranger):
        cause = name if name.startswith("flipped") else "shifted" if name.startswith("shifted") else ""
        assert "liver mask" in objection(wrong), name
        assert cause in objection(wrong)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_flipped_lesion_is_noticed_without_a_liver_mask(real, axis):
    wrong = mix_ups.with_masks(replace(real, anatomy={}), lambda mask: np.flip(mask, axis))
    assert "would if flipped" in objection(wrong)


def test_another_organs_mask_is_checked_too(real):
    kidney = replace(real, organ_type=find_organ("kidney"), anatomy={"kidney": real.organ})
    assert not objection(kidney)
    assert "kidney mask does not fit" in objection(mix_ups.with_masks(kidney, lambda mask: mask[:, ::-1]))


def test_a_mix_up_stops_python_the_panel_and_a_copy_of_the_old_pack(real):
    wrong = mix_ups.with_masks(real, lambda mask: mask[::-1])
    for pack in (liver_pack(), load_pack(OLD_COPY)):
        with pytest.raises(InputError, match="flipped head to foot"):
            annotate(wrong, pack)
    reading = Reading.start(wrong, liver_pack())
    reading.finish()
    answers = [*reading.report.answers.values(), *reading.report.lesions[0].answers.values()]
    assert all("flipped head to foot" in answer.proposal.reason for answer in answers)


def test_swapped_roles_are_refused(path):
    with pytest.raises(InputError, match="roles look swapped"):
        annotate(mix_ups.read_scan(path, ("liver=2", "lesion=1")), liver_pack())


@pytest.mark.parametrize("at", [0, 30])
def test_a_lesion_may_be_larger_than_the_rest_of_the_liver(at):
    scene = SharpScene()
    lesion = scene.ball((25, 31, 35), (0, 0, at), hu=50)
    assert not objection(scene.case(lesion, liver=scene.liver | lesion))


@pytest.mark.parametrize(("fat_mm", "stopped"), [(8, False), (18, True)])
def test_a_mask_that_follows_no_edge_may_hold_only_a_little_fat(fat_mm, stopped):
    scene = SharpScene(liver_mm=(60, 60, 60))
    scene.block((40, fat_mm, fat_mm), hu=-100)
    assert ("is fat or air" in objection(scene.case(liver=scene.block(64)))) == stopped


@pytest.mark.parametrize(("other_mm", "stopped"), [(7, False), (16, True)])
def test_a_mask_that_follows_no_edge_may_hold_only_a_little_other_tissue(other_mm, stopped):
    scene = SharpScene(liver_mm=(70, 70, 70), spacing=(2, 2, 2))
    scene.paint(scene.x > 32 - other_mm, hu=40)
    assert bool(objection(scene.case(liver=scene.block(64)))) == stopped


def test_a_mask_that_follows_the_edge_may_hold_gas():
    scene = SharpScene()
    scene.ball(18, hu=-900)
    assert not objection(scene.case())


@pytest.mark.parametrize(("liver_hu", "stopped"), [(-60, True), (-40, False), (290, False), (310, True)])
def test_no_liver_is_darker_than_fat_or_as_bright_as_bone(liver_hu, stopped):
    assert ("which no liver does" in objection(SharpScene(liver_hu=liver_hu).case())) == stopped


@pytest.mark.parametrize(
    ("signs", "fault"), [((1, 1, -1), "upside down"), ((1, -1, 1), "back to front"), ((-1, 1, 1), "mirrored")]
)
def test_a_liver_that_is_stored_the_wrong_way_has_no_segments(real, signs, fault):
    grid = real.image.grid
    assert estimate_segments(real.organ, grid).volumes_ml.all()
    turned = replace(grid, steps_mm=tuple(map(tuple, np.multiply(grid.steps_mm, signs))))
    with pytest.raises(NotAssessable, match=f"looks stored {fault},"):
        estimate_segments(real.organ, turned)


@pytest.mark.parametrize(
    ("scans", "cause"),
    [
        ("unenhanced arterial portal", ""),
        ("portal arterial unenhanced", "look swapped"),
        ("unenhanced portal arterial", "arterial and portal phases look swapped"),
        ("portal arterial portal", "same scan"),
    ],
)
def test_the_phases_of_a_real_study(data, scans, cause):
    for case in mix_ups.real_study(data, dict(zip(Phase, scans.split(), strict=False))):
        assert cause in objection(case)
        assert bool(objection(case)) == bool(cause)


@pytest.mark.parametrize(
    ("phase", "most_hu"), [(Phase.UNENHANCED, 5), (Phase.ARTERIAL, 10), (Phase.DELAYED, 15)]
)
def test_another_phase_may_outshine_the_portal_one_only_a_little(phase, most_hu):
    for excess_hu in (most_hu - 2, most_hu + 2):
        other = SharpScene(liver_hu=80 + excess_hu).case().image
        case = SharpScene(liver_hu=80).case(other_phases={phase: other})
        assert ("look swapped" in objection(case)) == (excess_hu > most_hu)


def test_another_patients_phase_is_not_used(real, stranger):
    others = {Phase.UNENHANCED: mix_ups.laid_over(stranger, real)}
    ask = asking(replace(real, phase=Phase.PORTAL, other_phases=others))
    check(ask("enhancement_hu"), "no answer: another patient's")


@pytest.mark.parametrize(
    ("phase", "liver_hu", "vessel_hu", "expected"),
    [
        (Phase.UNENHANCED, 100, 130, "no answer: hold contrast"),
        (Phase.UNENHANCED, 100, 120, "increased"),
        (Phase.UNENHANCED, 100, 45, "increased"),
        (Phase.PORTAL, 60, 40, "no answer: no contrast"),
        (Phase.PORTAL, 60, 50, "decreased"),
        (Phase.PORTAL, 60, 150, "decreased"),
    ],
)
def test_the_vessels_show_whether_one_scan_is_the_phase_that_it_is_given_as(
    phase, liver_hu, vessel_hu, expected
):
    scene = SharpScene(liver_hu=liver_hu)
    scene.block((20, 8, 8), hu=vessel_hu)
    check(scene.ask(phase=phase)("liver_density"), expected)


@pytest.mark.parametrize(
    ("change", "cause"), [(lambda hu: hu - 1024, "intercept"), (lambda hu: hu * 10, "multiples of 10")]
)
def test_a_rescaled_scan_is_not_in_hounsfield_units(real, change, cause):
    with pytest.raises(NotAssessable, match=cause):
        require_hounsfield(mix_ups.with_values(real, change).image)


@pytest.mark.parametrize("pack", ["liver-ct", OLD_COPY])
def test_a_lung_nodule_gets_only_its_size_from_a_liver_pack(data, pack):
    image, mask = (data / "lung-nodules" / part / "LIDC-IDRI-0001_n01.nrrd" for part in ("images", "masks"))
    report = annotate(read_case(image, [mask]), load_pack(pack))
    answers = report.answers | report.lesions[0].answers
    assert {term for term, answer in answers.items() if answer.values} == {"size", "short_axis"}
    assert "lung or air surrounds it" in answers["shape"].proposal.reason


@pytest.mark.parametrize(
    ("other_hu", "share", "stopped"),
    [(-800, 0.45, False), (-800, 0.55, True), (-100, 0.7, False), (-100, 0.8, True)],
)
def test_without_a_mask_enough_liver_must_surround_the_lesion(other_hu, share, stopped):
    scene = SharpScene()
    scene.hu[:] = np.where(np.abs(np.arctan2(scene.y, scene.x)) < np.pi * share, other_hu, 110)
    reason = scene.ask(scene.ball(8, hu=5), liver=None)("attenuation").reason
    assert ("does not seem to lie in the liver" in reason) == stopped


@pytest.mark.parametrize(("gap_mm", "expected"), [(2, "water"), (6, "no answer: outside the liver")])
def test_a_lesion_that_is_clear_of_the_liver_gets_no_terms_and_is_not_counted(gap_mm, expected):
    scene = SharpScene(margin_mm=26)
    beside = scene.ball(9, (0, 0, 38 + 9 + gap_mm), hu=5)
    case = scene.case(beside, scene.ball(6, hu=40), scene.ball(6, (0, 18, 0), hu=40))
    check(asking(case)("attenuation"), expected)
    count = asking(replace(case, lesions=case.lesions[::-1]))("lesion_count")
    check(count, "3" if expected == "water" else "2")


def test_a_liver_that_is_drawn_on_other_slices_does_not_put_the_lesion_outside_it():
    scene = SharpScene()
    ask = scene.ask(scene.ball(8, (12, 0, 0), hu=5), liver=scene.liver & (np.abs(scene.z + 10) < 3))
    check(ask("attenuation"), "water")


@pytest.mark.parametrize(("shift_mm", "stopped"), [(2, False), (10, True)])
def test_a_mask_may_lie_a_little_off(shift_mm, stopped):
    scene = SharpScene(margin_mm=16)
    liver = scene.ball((28, 34, 38), (0, 0, shift_mm))
    assert ("would if shifted" in objection(scene.case(liver=liver))) == stopped


@pytest.mark.parametrize(("radius_mm", "stopped"), [(2.5, False), (8, True)])
def test_a_small_outline_that_fits_when_flipped_may_do_so_by_chance(radius_mm, stopped):
    scene = SharpScene()
    scene.ball(radius_mm + 0.5, (0, 0, 15), hu=40)
    case = scene.case(scene.ball(radius_mm, (0, 0, -15)) & (scene.z == 0))
    assert ("flipped left to right" in objection(case)) == stopped


def test_a_flag_reaches_the_text_the_page_the_table_and_the_panels_report():
    scene = Scene()
    scene.ball(8, hu=40)
    case = scene.case(scene.ball(14))
    report = annotate(case, liver_pack())
    leak, loose = flags = report.lesions[0].flags
    assert "looks like liver" in leak
    assert "outside the visible edge" in loose
    assert all(flag in text.dictate(report) and flag in page.render(report) for flag in flags)
    assert lesion_table.rows(report)[0]["outline_flags"] == f"{leak} {loose}"
    reading = Reading.start(case, liver_pack())
    reading.finish()
    assert reading.report.lesions[0].flags == flags
