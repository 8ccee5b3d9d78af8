import re
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from support.command import vst
from support.liver_scenes import real_case, real_scene
from support.phantoms import case_of, ellipsoid
from vst_annotator.case.geometry import Region, box_between
from vst_annotator.case.matching import dice
from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.organs.liver.similar import find_similar
from vst_annotator.organs.liver.similar.paper import best_threshold, criterion
from vst_annotator.reports.formats import read_report

SHAPE, SPACING = (45, 120, 120), (2, 1, 1)
PRIMARY, BESIDE, ABOVE = (
    ellipsoid(SHAPE, SPACING, radius, offset)
    for radius, offset in ((12, (0, -20, -20)), (8, (0, 25, -15)), (6, (20, -10, 25)))
)


def liver_case(*others, contrast_hu=-50, noise_hu=10):
    """Also holds a vessel and a fissure, neither of which is a lesion."""
    liver = ellipsoid(SHAPE, SPACING, (42, 57, 57))
    hu = np.where(liver, 110.0, -100)
    hu[ellipsoid(SHAPE, SPACING, (35, 2.5, 2.5), (0, 5, 0))] = 170
    hu[:, 85:, 80:83][liver[:, 85:, 80:83]] = 40
    hu[np.any([PRIMARY, *others], axis=0)] += contrast_hu
    hu += np.random.default_rng(0).normal(0, noise_hu, SHAPE)
    return case_of(hu.astype(np.float32), PRIMARY, spacing=SPACING, liver=liver)


def best_dice(candidates, mask):
    return max((dice(candidate.region, Region.of(mask)) for candidate in candidates), default=0)


@pytest.mark.parametrize(("contrast_hu", "noise_hu"), [(-50, 10), (-100, 0), (-30, 18), (50, 10)])
def test_the_other_lesions_are_outlined_and_nothing_else(contrast_hu, noise_hu):
    found = find_similar(liver_case(BESIDE, ABOVE, contrast_hu=contrast_hu, noise_hu=noise_hu))
    assert len(found) == 2
    assert min(best_dice(found, BESIDE), best_dice(found, ABOVE)) > 0.8
    assert 1 >= found[0].score >= found[1].score >= 0.5


def test_a_liver_with_one_lesion_yields_nothing():
    assert find_similar(liver_case()) == ()


def test_with_no_lesion_outlined_all_are_found():
    found = find_similar(replace(liver_case(BESIDE, ABOVE), lesions=()))
    assert len(found) == 3
    assert min(best_dice(found, mask) for mask in (PRIMARY, BESIDE, ABOVE)) > 0.8


def test_a_lesion_of_the_opposite_contrast_is_found_unless_one_to_match_is_named():
    case = liver_case(BESIDE)
    case.image.voxels[ABOVE] += 50
    assert len(find_similar(case)) == 2
    (alike,) = find_similar(case, case.lesions[0])
    assert best_dice([alike], BESIDE) > 0.8


def test_an_image_that_is_not_in_hu_is_searched_by_the_contrast_of_its_lesion():
    case = liver_case(BESIDE, ABOVE)
    scaled = replace(case, image=replace(case.image, voxels=case.image.voxels / 100))
    assert len(find_similar(scaled)) == 2
    with pytest.raises(NotAssessable, match="not in Hounsfield units"):
        find_similar(replace(scaled, lesions=()))


def test_only_an_automatic_liver_does_not_cut_a_candidate_off():
    case = liver_case(BESIDE)
    liver = case.organ.within(box_between((0, 0, 0), SHAPE))
    liver[:, 89:] = False  # Through the lesion, 4 mm from its edge.
    cut = replace(case, anatomy={"liver": Region.of(liver)})
    (drawn,), (automatic,) = find_similar(cut), find_similar(replace(cut, automatic_organ=True))
    assert drawn.region.stop[1] == 89 < automatic.region.stop[1]


def test_outlined_lesions_are_left_out():
    case = liver_case(BESIDE, ABOVE)
    both = replace(case, lesions=case_of(case.image.voxels, PRIMARY, BESIDE).lesions)
    (found,) = find_similar(both, both.lesions[1])
    assert best_dice([found], ABOVE) > 0.8


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_search_in_plane_sees_one_slice_as_does_that_of_a_picture(method):
    case = liver_case(BESIDE, ABOVE)
    assert {len(found.region.voxels) for found in find_similar(case, method=method, in_plane=True)} == {1}
    liver = case.organ.within((slice(22, 23), slice(0, 120), slice(0, 120)))
    picture = case_of(case.image.voxels[22:23], PRIMARY[22:23], liver=liver)
    assert best_dice(find_similar(picture, method=method), BESIDE[22:23]) > 0.75


def test_the_papers_method_finds_the_lesions_too():
    found = find_similar(liver_case(BESIDE, ABOVE), method="paper")
    assert min(best_dice(found, BESIDE), best_dice(found, ABOVE)) > 0.7


def test_the_papers_criterion_picks_a_tail_until_it_is_repaired():
    rng = np.random.default_rng(0)
    lesion, liver = rng.normal(70, 12, 2_000), rng.normal(110, 12, 200_000)
    counts, edges = np.histogram(np.concatenate([lesion, liver]), 256)
    literal = edges[1:-1][criterion(edges[1:], counts / counts.sum(), 0.75).argmin()]
    assert not 45 < literal < 140
    assert best_threshold(lesion, liver) == pytest.approx(90, abs=4)


def test_wild_voxels_do_not_spoil_the_search():
    case = liver_case(BESIDE, ABOVE)
    case.image.voxels[22, 85, 45], case.image.voxels[10, 60, 80] = np.nan, 1e9
    assert len(find_similar(case)) == 2


def test_what_cannot_be_searched_says_why():
    case = liver_case()
    for changed, reason in (
        (replace(case, anatomy={}), "needs a liver mask"),
        (case_of(case.image.voxels, PRIMARY, liver=PRIMARY), "too little liver"),
        (case_of(case.image.voxels, PRIMARY, liver=BESIDE), "outside the liver"),
    ):
        for method in ("default", "paper"):
            with pytest.raises(NotAssessable, match=reason):
                find_similar(changed, changed.lesions[0], method=method)
    for options in ({"method": "paper"}, {"in_plane": True}):
        with pytest.raises(NotAssessable, match="needs one outlined lesion"):
            find_similar(replace(case, lesions=()), **options)
    with pytest.raises(InputError, match="default, paper"):
        find_similar(case, method="other")


def test_the_second_real_mass_is_found_from_the_first(data):
    case, (other,) = real_scene(real_case(data, "lits_056"))
    found = find_similar(case)
    assert len(found) <= 3
    assert max(dice(candidate.region, other) for candidate in found) > 0.6


def test_the_command_writes_at_most_two_candidates_for_a_solitary_metastasis(data, tmp_path):
    image, mask = (data / "liver-ct" / f"crlm_1100_{kind}.nrrd" for kind in ("ct", "seg"))
    done = vst("similar", image, mask, "--role", "liver=1", "--role", "lesion=2", "-o", tmp_path / "out.nrrd")
    labels, given = (sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in (tmp_path / "out.nrrd", mask))
    assert done.stdout.startswith(f"{labels.max()} candidate")
    assert labels.max() <= 2
    assert not labels[given == 2].any()


def test_the_commands_find_the_metastasis_on_a_bare_ct(data, tmp_path):
    image = data / "lits/whole/lits_022_ct.nrrd"
    done = vst("similar", image, "-o", tmp_path / "out.nrrd")
    assert "in the automatic liver" in done.stdout
    labels, truth = (
        sitk.GetArrayFromImage(sitk.ReadImage(path))
        for path in (tmp_path / "out.nrrd", image.with_name("lits_022_seg.nrrd"))
    )
    assert dice(Region.of(labels == 1), Region.of(truth == 2)) > 0.7

    printed = vst("annotate", image).stdout
    accept = re.search(r"--box-mm=\S+", printed)[0]
    vst("annotate", image, accept, "-o", tmp_path / "report.json")
    report = read_report(tmp_path / "report.json")
    assert not report.readers  # The search's own measurement is no reader's.
    assert dice(report.lesions[0].outline.region(), Region.of(truth == 2)) > 0.6
    assert not any(each.outline.region().overlap(Region.of(truth == 2)) for each in report.open_candidates)
