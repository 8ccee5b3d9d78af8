"""Awkward files, followed all the way to the report."""

import csv
import tracemalloc

import msgspec
import numpy as np
import pytest

from support.command import vst
from support.dicom_files import save_series
from support.image_files import ORDERS, save, save_segmentation, stored_as
from support.phantoms import ellipsoid
from vst_annotator.case.geometry import Grid
from vst_annotator.io.cases import read_case
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import FORMATS, read_report

SHAPE, SPACING = (30, 70, 76), (2, 0.9, 0.9)
GRID = Grid.axial(SHAPE, SPACING, (-101.3, 20.7, 1300.1))
LESION = ellipsoid(SHAPE, SPACING, (11, 12, 10), (1, -2, 3))
ORIGINS = GRID.to_world([(k, 0, 0) for k in range(SHAPE[0])])
PAIR = [ellipsoid(SHAPE, SPACING, 8, (z, 0, x)) for z, x in ((-11, -15), (11, 15))]
CT = (np.where(LESION, 40, 110) + np.random.default_rng(0).normal(0, 8, SHAPE)).astype(np.int16)


def findings(folder, ct=CT, mask=LESION, grid=GRID, suffix=".nrrd"):
    case = read_case(save(folder / f"ct{suffix}", ct, grid), save(folder / f"m{suffix}", mask, grid))
    return annotate(case, load_pack("liver-ct")).lesions


def test_another_storage_order_and_format_give_the_very_same_findings(tmp_path):
    (ct, grid), (mask, _) = (stored_as(voxels, GRID, ORDERS[29]) for voxels in (CT, LESION))
    expected = findings(tmp_path)
    assert expected[0].answers["density"].value == "hypodense"
    assert findings(tmp_path, ct, mask, grid, ".nii.gz") == expected


def test_segments_of_zero_one_and_two_voxels_are_too_small_and_the_normal_one_finishes(tmp_path):
    labels = 4 * LESION.astype(np.uint8)
    labels[3, 5, 5], labels[3, 9, 5:7] = 2, 3
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [labels], [{"Name": "lesion"}] * 4, GRID)
    normal, *tiny = annotate(
        read_case(save(tmp_path / "ct.nrrd", CT, GRID), mask), load_pack("liver-ct")
    ).lesions
    assert normal.answers["density"].value == "hypodense"
    assert "Too small (2 voxels)" in tiny[0].answers["density"].proposal.reason
    assert [any(answer.values for answer in finding.answers.values()) for finding in tiny] == [False] * 3


def test_a_lesion_drawn_on_one_slice_has_its_axes_and_its_density_but_no_volume(tmp_path):
    mask = LESION & (np.arange(SHAPE[0]) == 15)[:, None, None]
    (finding,) = findings(tmp_path, mask=mask)
    assert finding.measurements.long_axis_mm == pytest.approx(24, abs=1.5)
    assert finding.measurements.volume_ml is None
    assert finding.answers["density"].value == "hypodense"


def test_a_lesion_cut_by_the_edge_of_the_image_says_so_and_its_cut_is_no_margin(tmp_path):
    box = (slice(0, 30), slice(0, 70), slice(0, 44))
    (finding,) = findings(tmp_path, CT[box], LESION[box], GRID.cropped(box))
    for term in ("size", "shape"):
        assert "edge of the image" in finding.answers[term].proposal.reason
    assert finding.answers["margin_contour"].value in ("smooth", "")


def test_lung_and_fat_are_not_taken_for_liver_without_a_liver_mask(tmp_path):
    ct = CT.copy()
    ct[19:][~LESION[19:]] = -850
    ct[:, :, 50:][~LESION[:, :, 50:]] = -100
    assert findings(tmp_path, ct)[0].answers["density"].value in ("hypodense", "")


@pytest.mark.parametrize("ct", [CT + 1024, CT.clip(0, 255).astype(np.uint8), CT * 6])
def test_no_term_that_rests_on_hu_is_proposed_for_other_units(tmp_path, ct):
    (finding,) = findings(tmp_path, ct)
    assert finding.measurements.mean_hu is None
    for term in ("density", "attenuation", "calcification"):
        assert "Hounsfield" in finding.answers[term].proposal.reason


@pytest.mark.parametrize("fault", ["constant", "nan", "huge", "padding"])
def test_odd_values_leave_no_nan_in_a_report(tmp_path, fault):
    ct = CT.astype(np.float32)
    where, value = {
        "constant": (LESION, 40),
        "nan": ((15, 33, 41), np.nan),
        "huge": ((15, 33, 41), 1e9),
        "padding": (np.s_[:, :, 54:], -3024),
    }[fault]
    ct[where] = value
    (finding,) = findings(tmp_path, ct)
    # JSON has no NaN, and a NaN is not equal to itself.
    assert msgspec.json.decode(msgspec.json.encode(finding), type=type(finding)) == finding
    assert not any(" nan " in f" {answer.proposal.evidence} " for answer in finding.answers.values())
    assert finding.answers["density"].value in ("hypodense", "")


def test_one_voxel_of_1e9_takes_no_more_memory(tmp_path):
    def peak(value):
        ct = CT.astype(np.float32)
        ct[15, 33, 41] = value
        tracemalloc.start()
        try:
            findings(tmp_path, ct)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    findings(tmp_path)  # Imports do not count.
    assert peak(1e9) < 2 * peak(40)


def test_segments_of_20_and_80_hu_on_one_layer_give_their_own_results(tmp_path):
    labels = PAIR[0] + 2 * PAIR[1]
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [labels], [{"Name": "lesion"}] * 2, GRID)
    case = read_case(
        save(tmp_path / "ct.nrrd", np.choose(labels, [110, 20, 80]).astype(np.int16), GRID), mask
    )
    assert sorted(each.measurements.mean_hu for each in annotate(case, load_pack("liver-ct")).lesions) == [
        20,
        80,
    ]


def test_two_lesions_on_one_slice_each_both_get_in_plane_terms(tmp_path):
    both = PAIR[0] | PAIR[1]
    mask = both & np.isin(np.arange(SHAPE[0]), (9, 20))[:, None, None]
    found = findings(tmp_path, np.where(both, 40, 110).astype(np.int16), mask)
    assert [(each.answers["density"].value, each.measurements.volume_ml) for each in found] == [
        ("hypodense", None)
    ] * 2


def test_a_mask_that_was_saved_with_z_scaled_by_half_is_measured_in_world_space(tmp_path):
    half = Grid.axial(SHAPE, (1, 0.9, 0.9), np.add(GRID.origin_mm, (0, 0, 14.3)))
    case = read_case(save(tmp_path / "ct.nrrd", CT, GRID), save(tmp_path / "m.nrrd", LESION, half))
    assert case.lesions[0].region.count == pytest.approx(LESION.sum() / 2, rel=0.05)


def test_a_dicom_series_that_says_it_is_mr_gets_no_term_that_rests_on_hu(tmp_path):
    save_series(tmp_path / "mr", CT, ORIGINS, SPACING[1:], Modality="MR")
    case = read_case(tmp_path / "mr", save(tmp_path / "m.nrrd", LESION, GRID))
    (finding,) = annotate(case, load_pack("liver-ct")).lesions
    assert "its modality is MR" in finding.answers["attenuation"].proposal.reason


def test_odd_names_stay_text_from_the_command_line_to_every_format(tmp_path):
    folder, name = tmp_path / "Läsion 肝", 'lesion a/"b" <i>'
    save_series(folder / "CT [HU]", CT, ORIGINS, SPACING[1:])
    mask = save_segmentation(folder / "s.seg.nrrd", [LESION], [{"Name": name}], GRID)
    outputs = [f"--output={folder / 'r'}{extension}" for extension in FORMATS]
    vst("annotate", folder / "CT [HU]", mask, "--case-id", "=1+1/../x", *outputs)
    for report in (
        read_report(folder / f"r{extension}") for extension in (".ttl", ".rdf", ".jsonld", ".dcm")
    ):
        assert (report.case_id, report.lesions[0].name) == ("=1+1/../x", name)
    assert "<i>" not in (folder / "r.html").read_text("utf-8")
    assert next(csv.DictReader((folder / "r.csv").read_text("utf-8").splitlines()))["case_id"] == "'=1+1/../x"
