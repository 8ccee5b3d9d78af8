from dataclasses import replace

import numpy as np
import pytest

import vst_annotator as vst
from support.liver_scenes import real_case
from vst_annotator.case.geometry import Region
from vst_annotator.errors import NotAssessable
from vst_annotator.organs.liver.rules.liver_size import whole_liver


def blanked_case(data, name):
    paths = (data / "lits" / "lesions" / f"{name}_{kind}.nrrd" for kind in ("ct", "seg"))
    return vst.read_case(*paths, roles={"liver": 1, "lesion": 2})


@pytest.fixture(scope="module")
def case(data):
    return real_case(data, "lits_000")


def with_liver(case, mask):
    return replace(case, anatomy={"liver": Region.of(mask, case.organ.start)}, lesions=())


def test_a_piece_of_liver_has_no_size_and_its_lesion_is_not_solitary(data):
    report = vst.annotate(blanked_case(data, "lits_012"))
    assert not any("mL" in answer.proposal.evidence for answer in report.answers.values())
    assert "only a part of the liver" in report.answers["liver_volume"].proposal.reason
    assert not report.lesions[0].answers["lesion_load"].values


@pytest.mark.parametrize("name", ["lits_016", "lits_023"])
def test_the_largest_piece_and_the_least_blanked_are_no_whole_liver(data, name):
    with pytest.raises(NotAssessable, match="blank beyond it"):
        whole_liver(blanked_case(data, name))


def test_a_sample_drawn_inside_the_liver_is_no_whole_liver(case):
    centre = np.subtract(case.organ.centroid, case.organ.start)
    offsets_mm = (
        np.moveaxis(np.indices(case.organ.voxels.shape), 0, -1) - centre
    ) * case.image.grid.spacing_mm
    ball = np.linalg.norm(offsets_mm, axis=-1) < 25
    with pytest.raises(NotAssessable, match="follows no edge"):
        whole_liver(with_liver(case, ball & case.organ.voxels))


def test_a_whole_liver_that_is_cut_out_of_its_scan_is_whole(case):
    voxels = np.full_like(case.image.voxels, -1000)
    voxels[case.organ.box] = np.where(case.organ.voxels, case.image.voxels[case.organ.box], -1000)
    assert whole_liver(replace(case, image=replace(case.image, voxels=voxels))).count == case.organ.count
