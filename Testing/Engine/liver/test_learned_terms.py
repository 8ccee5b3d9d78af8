"""The learned terms, on drawn lesions whose terms are plain."""

import re

import numpy as np
import pytest
from scipy import ndimage

from support.damage import SAMPLES
from support.phantoms import case_of
from vst_annotator.case.case import Phase
from vst_annotator.features.extraction import extract_features
from vst_annotator.packs.models import learned_terms
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.subject import Subject
from vst_annotator.reports.standing import is_doubtful

FAMILIES = ("appearance", "contour", "edge", "interior")
Z, Y, X = np.ogrid[-35:35.1, -40:40.1:0.8, -40:40.1:0.8]
RADIUS, ANGLE = np.sqrt(Z**2 + Y**2 + X**2), np.arctan2(Y, X)
BALL = RADIUS <= 16


def ball_at(x, y, z, radius):
    return radius**2 >= (X - x) ** 2 + (Y - y) ** 2 + (Z - z) ** 2


def scanned(
    mask=BALL, inside=45, added=0, blur_mm=0.0, thickness=2, noise=10, columns=slice(None), outline=None
):
    voxels = ndimage.gaussian_filter(np.where(mask, inside, 110.0) + added, (blur_mm, *[blur_mm / 0.8] * 2))
    voxels = voxels[:70].reshape(-1, thickness, *mask.shape[1:]).mean(axis=1)
    voxels += np.random.default_rng(0).normal(0, noise, voxels.shape)
    voxels[:, :2] = -100
    outline = (mask if outline is None else outline)[thickness // 2 : 70 : thickness, :, columns]
    liver = np.ones_like(outline)
    liver[:, :2] = False
    return case_of(
        voxels[..., columns], outline, spacing=(thickness, 0.8, 0.8), liver=liver, phase=Phase.PORTAL
    )


def proposals(case, pack="liver-ct"):
    subject = Subject(case, load_pack(pack)).of(case.lesions[0])
    return {term: subject.proposal(term) for term in learned_terms(subject.pack)}


def terms(case):
    return {term: proposal.value for term, proposal in proposals(case).items()}


@pytest.mark.parametrize("noise", [0, 15])
@pytest.mark.parametrize("radius", [6, 10, 25])
@pytest.mark.parametrize(("thickness", "z"), [(1, 0), (5, 0), (5, 2)])
def test_a_sharp_ball_is_round_smooth_and_circumscribed_on_any_slices(thickness, z, radius, noise):
    assert terms(scanned(ball_at(0, 0, z, radius), thickness=thickness, noise=noise)) == {
        "shape": "round",
        "margin_definition": "circumscribed",
        "margin_contour": "smooth",
        "uniformity": "homogeneous",
    }


PATCHES = np.sign(np.sin(X / 3) * np.sin(Y / 3 + 1) * np.cos(Z / 4))
LOBES = sum(ball_at(11 * np.cos(turn), 11 * np.sin(turn), 0, 8) for turn in np.arange(5) * 1.2566) + (
    RADIUS < 11
)
LOOKS = {
    "an ellipsoid": ({"mask": (X / 22) ** 2 + (Y / 12) ** 2 + (Z / 12) ** 2 <= 1}, "shape", "ovoid"),
    "an upright ellipsoid": ({"mask": (X**2 + Y**2) / 144 + (Z / 24) ** 2 <= 1}, "shape", "round"),
    "a trefoil": ({"mask": 16 * (1 + 0.3 * np.cos(3 * ANGLE)) >= RADIUS}, "shape", "irregular"),
    "a cluster of balls": ({"mask": LOBES > 0}, "margin_contour", "lobulated"),
    "a burr": ({"mask": 16 + 2.5 * np.cos(12 * ANGLE) >= RADIUS}, "margin_contour", "irregular"),
    "a blurred ball": ({"blur_mm": 3}, "margin_definition", "poorly defined"),
    "patches": ({"added": 25 * PATCHES * BALL}, "uniformity", "heterogeneous"),
    "a dark centre": ({"inside": 70, "added": -45 * (RADIUS < 8)}, "uniformity", "heterogeneous"),
    "a faint ball": ({"inside": 95, "noise": 15}, "margin_definition", "poorly defined"),
    "a bright ball": ({"inside": 170}, "margin_definition", "circumscribed"),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_plain_look_gets_its_term_with_evidence_in_hu_or_mm(look):
    drawing, term, value = LOOKS[look]
    proposal = proposals(scanned(**drawing))[term]
    assert proposal.value == value, proposal
    assert proposal.model_labelled
    assert re.search(r"\d (HU|mm)", proposal.evidence)


def test_the_measured_edge_is_as_wide_as_the_blur_that_made_it():
    case = scanned(blur_mm=2)
    assert extract_features(case, case.lesions[0], ["edge"])["edge_width_mm"] == pytest.approx(5.2, abs=0.6)


def test_no_margin_is_read_from_where_the_image_cuts_a_lesion():
    said = proposals(scanned(columns=slice(42, None)))
    assert "cut by the edge" in said["shape"].reason
    assert (said["margin_contour"].value, said["margin_definition"].value) == ("smooth", "circumscribed")


def test_a_lesion_without_a_visible_edge_is_poorly_defined():
    assert terms(scanned(inside=110))["margin_definition"] == "poorly defined"


@pytest.mark.parametrize("look", ["a trefoil", "a cluster of balls", "a blurred ball", "a dark centre"])
@pytest.mark.parametrize("outline_mm", [16, 18])
def test_the_image_gives_the_term_though_the_outline_is_a_plain_ball(look, outline_mm):
    drawing, term, value = LOOKS[look]
    assert terms(scanned(**drawing, outline=outline_mm >= RADIUS))[term] == value


@pytest.mark.parametrize("outline", [RADIUS <= 14, RADIUS <= 19, 16 + 2 * np.cos(9 * ANGLE) >= RADIUS])
def test_a_tight_loose_or_shaky_outline_leaves_a_plain_ball_plain(outline):
    assert terms(scanned(outline=outline)) == terms(scanned())


def test_one_slice_without_a_liver_mask_is_answered_as_the_whole_scan_is():
    whole = scanned(**LOOKS["an ellipsoid"][0])
    mask = whole.lesions[0].region.within(np.s_[17:18, 0:101, 0:101])
    assert terms(case_of(whole.image.voxels[17:18], mask, spacing=(2, 0.8, 0.8))) == terms(whole)


def ellipsoid(length_to_width):
    return X**2 / length_to_width + (Y**2 + Z**2) * length_to_width <= 16**2


@pytest.mark.parametrize(
    ("seen", "outlined", "value", "overruled"),
    [
        (1, 1.3, "round", ""),
        (1, 1.42, "ovoid", "round"),
        (1.5, 1.17, "ovoid", ""),
        (1.5, 1, "round", "ovoid"),
    ],
)
def test_the_shape_never_contradicts_the_reported_size(seen, outlined, value, overruled):
    shape = proposals(scanned(ellipsoid(seen), outline=ellipsoid(outlined)))["shape"]
    assert (shape.value, shape.runner_up) == (value, overruled)
    assert ("The outline measures" in shape.evidence) == is_doubtful(shape) == bool(overruled)


def test_an_irregular_shape_has_no_smooth_margin():
    case = scanned()
    subject = Subject(case, load_pack("liver-ct")).of(case.lesions[0])
    subject._proposals["shape"] = Proposal.measured("irregular", "It is bent.")
    contour = subject.proposal("margin_contour")
    assert (contour.value, contour.runner_up) == ("lobulated", "smooth")


def test_evidence_speaks_against_both_other_shapes():
    evidence = proposals(scanned(ellipsoid(1.5)))["shape"].evidence
    assert re.search(r"longer than wide, a ratio of 1\.[45]\d \(round: typically 1\.1\d\)", evidence)
    assert "(irregular: typically" in evidence


@pytest.mark.parametrize(("probability", "doubtful"), [(0.59, True), (0.61, False)])
def test_a_pack_sets_its_own_limit_for_an_unsure_answer(probability, doubtful):
    assert is_doubtful(Proposal(("round",), probability=probability, unsure_below=0.6)) == doubtful


def test_a_nodule_is_left_to_the_reader_but_a_copy_of_the_released_pack_still_proposes_it():
    case = scanned(added=70 * ball_at(4, -3, 4, 4))
    today = Subject(case, load_pack("liver-ct")).of(case.lesions[0]).proposal("internal_nodule")
    assert today.reason.startswith("Needs a reader")
    released = proposals(case, SAMPLES.with_name("format-1-packs") / "liver-copy")["internal_nodule"]
    assert (released.value, released.simulated) == ("present", True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e9, -3024])
def test_one_wild_voxel_leaves_the_margin_as_it_was(value):
    case = scanned()
    case.image.voxels[17, 50, 55] = value
    assert np.isfinite(list(extract_features(case, case.lesions[0], FAMILIES).values.values())).all()
    assert terms(case)["margin_definition"] == "circumscribed"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_scatter_of_voxels_gives_each_feature_a_value_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(1, 8), *rng.integers(1, 40, 2))
    mask = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0, 4))
    mask = mask >= np.quantile(mask, rng.choice([0, 0.5, 0.9, 0.99]))
    voxels = 100 - 50 * mask + rng.normal(0, rng.choice([0, 20]), shape)
    liver = np.ones(shape, bool) if seed % 2 else None
    case = case_of(voxels, mask, spacing=rng.choice([0.3, 1, 5], 3), liver=liver)
    features = extract_features(case, case.lesions[0], ("contrast", *FAMILIES))
    assert np.isfinite(list(features.values.values())).all()
    assert all(features.missing.values())
    assert "contrast_core_hu" in features.values
