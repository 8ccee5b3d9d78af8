"""The same masks mean different things to packs of different organs."""

import numpy as np
import pytest

from support.command import vst
from support.image_files import abdomen, save, save_segmentation
from vst_annotator.io.cases import read_case
from vst_annotator.io.tables.table import read_table
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.problems import Recipe
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.training import train, write_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import read_report

CT, LABELS = abdomen()
NODULE = np.zeros(LABELS.shape, bool)
NODULE[1:3, 1:5, 1:5] = True
LIVER, LUNG = load_pack("liver-ct"), load_pack("lung-nodule-ct")


@pytest.fixture
def ct(tmp_path):
    return save(tmp_path / "ct.nrrd", CT)


@pytest.fixture
def masks(tmp_path):
    named = {"liver": LABELS > 0, "liver_tumor": LABELS == 2, "lung_nodules": NODULE}
    return [save(tmp_path / "masks" / f"{name}.nrrd", voxels) for name, voxels in named.items()]


def lesion_voxels(report):
    return sum(lesion.measurements.voxel_count for lesion in report.lesions)


def test_the_lung_s_pack_finds_its_nodules_beside_a_liver_mask(tmp_path, ct, masks):
    vst("annotate", ct, masks[0], masks[2], "--pack=lung-nodule-ct", "-o", tmp_path / "report.json")
    report = read_report(tmp_path / "report.json")
    assert (lesion_voxels(report), report.mask_hashes, report.notes) == (NODULE.sum(), {}, ())


def test_each_pack_takes_its_own_organ_s_lesions_from_one_case(ct, masks):
    case = read_case(ct, [masks[0].parent])
    of_lung, of_liver = annotate(case, LUNG), annotate(case, LIVER)
    assert (lesion_voxels(of_lung), lesion_voxels(of_liver)) == (NODULE.sum(), (LABELS == 2).sum())
    assert of_lung.notes == ("Lesions that are named after another organ than the lung are left out.",)
    assert of_liver.notes == ("Lesions that are named after another organ than the liver are left out.",)


def test_a_role_of_another_built_in_organ_is_left_out_with_a_note(tmp_path, ct):
    case = read_case(ct, [save(tmp_path / "m.nrrd", LABELS)], roles=["liver=1", "lesion=2"], organ=LUNG.organ)
    assert (len(case.lesions), case.anatomy) == (2, {})
    assert case.notes == ("The role liver is not one of the lung's, so label 1 is left out.",)


def test_a_role_that_the_panel_only_recognised_holds_for_that_organ_alone(tmp_path, ct):
    segments = [{"Name": "lung nodule", "Tags": "VSTAnnotatorRole:ignore|VSTAnnotatorRoleOrgan:liver|"}]
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [NODULE], segments)
    assert [len(read_case(ct, [mask], organ=pack.organ).lesions) for pack in (LIVER, LUNG)] == [0, 1]


@pytest.mark.parametrize(
    ("column", "organ", "tissue"),
    [("mask_kidney", "kidney", "kidney"), ("mask_liver", "liver", "liver"), ("unused", "", "tissue")],
)
def test_a_trained_pack_declares_the_organ_that_was_outlined_and_names_it_in_its_evidence(
    tmp_path, column, organ, tissue
):
    large = (LABELS == 2) & (np.arange(len(LABELS)) > 6)[:, None, None]
    lesion, outline = save(tmp_path / "l.nrrd", large), save(tmp_path / "o.nrrd", LABELS > 0)
    lines = [f"case_id,image,mask,{column},tone"]
    for number in range(20):
        # Lesions are alike, so only the tissue beside them tells the two tones apart.
        voxels = CT + np.where(LABELS == 1, number + 60 * (number % 2), 0)
        save(tmp_path / f"{number}.nrrd", voxels.astype(np.int16))
        lines.append(f"{number},{number}.nrrd,l.nrrd,o.nrrd,{'dark' if number % 2 else 'pale'}")
    (tmp_path / "table.csv").write_text("\n".join(lines))
    examples = examples_of_rows(read_table(tmp_path / "table.csv"), ["tone"], ["contrast"])
    pack = write_pack(tmp_path / "pack", train(examples, Recipe(("tone",), learner="pmei"), "tones"))
    assert pack.manifest.organ == organ
    case = read_case(tmp_path / "9.nrrd", [lesion], role_masks={organ: outline} if organ else {})
    assert f"nearby {tissue}" in annotate(case, pack).lesions[0].answers["tone"].proposal.evidence
