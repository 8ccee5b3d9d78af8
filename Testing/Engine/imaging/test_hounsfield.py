import itertools
from dataclasses import replace

import numpy as np
import pytest

from support.liver_scenes import CASES, real_case
from support.phantoms import case_of, ellipsoid
from vst_annotator.case.geometry import box_between
from vst_annotator.case.hounsfield import is_hounsfield, require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.io.cases import read_image
from vst_annotator.organs.liver.simulation.phantom import demo_case

SHAPE = (20, 48, 48)
BALL, BODY = ellipsoid(SHAPE, (1, 1, 1), 8), ellipsoid(SHAPE, (1, 1, 1), (50, 16, 20))
NOISE, OTHER_NOISE = np.random.default_rng(0).normal(0, 10, (2, *SHAPE))
BLOCK = np.where(BALL, 40, 100)
SCAN = np.where(BODY, BLOCK, -1000) + NOISE
SPOTS = (np.indices(SHAPE)[1:] % 9 < 2).all(axis=0)


def magnitude(tissue):
    return np.hypot(BODY * BLOCK * tissue / 100 + NOISE, OTHER_NOISE)


def image(voxels, dtype=np.int16):
    return case_of(np.asarray(voxels).astype(dtype)).image


CT = {
    "a whole scan": image(SCAN),
    "a block without noise": image(BLOCK),
    "a block with noise": image(BLOCK + NOISE, np.float32),
    "a constant block": image(np.full(SHAPE, 60)),
    "a block on zeros": image(BLOCK * BODY),
    "a cyst in a crop": image(np.where(BALL, 5, 100) + NOISE),
    "a calcified ball": image(np.where(BALL, 1000, 100) + NOISE),
    "a lesion with many calcifications": image(np.where(SPOTS & BODY, 800, BLOCK) + NOISE),
    "a calcified rim that fills its crop": image(
        (np.where(BALL & ~ellipsoid(SHAPE, (1, 1, 1), 7), 800, 100) + NOISE)[2:18, 16:32, 16:32]
    ),
    "a clipped scan": image(SCAN.clip(-150, 250)),
    "a padded scan": image(np.where(BODY, SCAN, -3024)),
    "a stray NaN and 1e9": image(np.where(NOISE > 35, np.nan, np.where(NOISE < -35, 1e9, SCAN)), np.float32),
}
NOT_CT = {
    "MR by its modality": replace(image(SCAN), modality="MR"),
    "dim MR": image(magnitude(150)),
    "bright MR": image(magnitude(700)),
    "a crop of MR": image(5 * BLOCK + NOISE),
    "8 bits": image(BLOCK, np.uint8),
    "a window in 16 bits": image(((SCAN + 25) * 255 / 150).clip(0, 255)),
    "an offset scan": image(SCAN + 1024),
    "an offset crop": image(BLOCK + 1024),
    "an offset crop of lung": image(np.where(SPOTS, -200, -890) + NOISE + 1024),
    "an offset scan with padding": image(np.where(np.arange(48) < 8, -2000, SCAN) + 1024),
    "z-scores": image((SCAN - SCAN.mean()) / SCAN.std(), np.float32),
}


@pytest.mark.parametrize("name", CT)
def test_ct_is_accepted(name):
    assert is_hounsfield(CT[name])


@pytest.mark.parametrize("name", NOT_CT)
def test_what_is_not_in_hounsfield_units_is_refused_with_the_reason(name):
    with pytest.raises(NotAssessable, match=r"not in Hounsfield units: \w"):
        require_hounsfield(NOT_CT[name])


@pytest.mark.parametrize("name", ["lits_000", "lits_056", "lits_117", "crlm_1100"])
def test_real_ct_is_accepted_and_refused_once_it_is_offset_or_windowed(data, name):
    voxels = read_image(data / "liver-ct" / f"{name}_ct.nrrd").voxels
    assert is_hounsfield(image(voxels))
    assert not is_hounsfield(image(voxels + 1024))
    assert not is_hounsfield(image(((voxels[::2] + 160.0) * 255 / 400).clip(0, 255)))


def test_crops_of_lung_nodules_are_accepted_and_nearly_all_are_refused_once_they_are_offset(data):
    crops = [read_image(path).voxels for path in sorted(data.glob("lung-nodules/images/*"))[::5]]
    assert all(is_hounsfield(image(voxels)) for voxels in crops)
    assert np.mean([is_hounsfield(image(voxels + 1024)) for voxels in crops]) < 0.03


@pytest.mark.parametrize("name", [*CASES, "phantom"])
def test_liver_ct_is_accepted_however_tightly_it_is_cropped_around_a_lesion(data, name):
    case = demo_case() if name == "phantom" else real_case(data, name)
    for lesion, margin in itertools.product(case.lesions, (0, 2, 6, 12)):
        box = box_between(
            np.maximum(np.subtract(lesion.region.start, margin), 0), np.add(lesion.region.stop, margin)
        )
        assert is_hounsfield(image(case.image.voxels[box]))
