import numpy as np
import pytest

from support.image_files import GRID, abdomen, save, save_segmentation
from vst_annotator.case.geometry import Region
from vst_annotator.case.names import role_of_file_name, role_of_name
from vst_annotator.case.organ_type import IGNORE, LESION
from vst_annotator.case.roles import suggested_roles
from vst_annotator.case.segments import Segment, Terminology
from vst_annotator.cli.wording import in_command_terms
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_case
from vst_annotator.organs.liver.roles import LIVER, Role

CT, LABELS = abdomen()
CORNER = np.zeros_like(LABELS)
CORNER[:2, :3, :3] = 1
ANATOMY, ALTERED = "123037004^Anatomical Structure", "49755003^Morphologically Altered Structure"


@pytest.fixture
def ct(tmp_path):
    return save(tmp_path / "ct.nrrd", CT)


def entry(category, kind, site="^^"):
    return f"General Anatomy list~SCT^{category}~SCT^{kind}~^^~Anatomic codes~{site}~^^"


@pytest.mark.parametrize(
    ("role", "names"),
    {
        LESION: [
            "lesion",
            "Tumour 2",
            "liver_tumor",
            "liver_lesions",
            "Läsion 肝",
            "HCC segment VII",
            "GTV1",
        ],
        Role.LIVER: ["liver", "Liver", "wholeLiver", "Leber", "liver parenchyma", "liver with tumours"],
        Role.SEGMENT_1: ["liver_segment_1", "Couinaud hepatic segment I", "caudate lobe"],
        Role.SEGMENT_4: ["Segment IVa", "couinaud 4", "liver_segment_4b"],
        Role.SEGMENT_8: ["Segment VIII"],
        Role.VESSELS: ["liver_vessels", "hepaticvessel", "Vessels"],
        Role.PORTAL_VEIN: ["portal_vein_and_splenic_vein", "Portal Vein"],
        Role.LEFT_PORTAL_VEIN: ["Left Main Branch of Portal Vein"],
        Role.MIDDLE_HEPATIC_VEIN: ["middle hepatic vein", "MHV"],
        Role.INFERIOR_VENA_CAVA: ["inferior_vena_cava", "IVC"],
        Role.GALLBLADDER: ["gallbladder", "Gall bladder"],
        IGNORE: [
            "spleen",
            "rib_left_3",
            "superior_vena_cava",
            "lung_vessels",
            "urinary_bladder",
            "left liver lobe",
        ],
        None: [
            "Segment_1",
            "Segment_2",
            "mask",
            "no_liver_mask",
            "radius_10",
            "fat_mask",
            "PTV tumour",
            'a/"b" <i>',
            "metal",
        ],
    }.items(),
)
def test_names_give_roles(role, names):
    assert {name: role_of_name(name, LIVER) for name in names} == dict.fromkeys(names, role)


def test_the_last_telling_part_of_a_file_name_decides():
    assert role_of_file_name("hcc_007_liver", LIVER) == Role.LIVER
    assert role_of_file_name("liver_007_tumor", LIVER) == LESION
    assert role_of_file_name("LIDC-IDRI-0001_n01", LIVER) is None


def test_a_code_an_id_or_a_name_gives_the_role_unless_they_disagree():
    def segment(name, identifier="Segment_1", tag=""):
        return Segment(Region.of(CORNER), GRID, name, identifier, terminology=Terminology.parse(tag))

    segments = {
        segment("lesion", tag=entry(ANATOMY, "78961009^Spleen")): None,
        segment("Segment_1", tag=entry(ANATOMY, "78961009^Spleen")): IGNORE,
        segment("liver", tag=entry(ALTERED, "4147007^Mass")): None,
        segment("liver dome", tag=entry(ALTERED, "4147007^Mass")): LESION,
        segment("spleen", tag=entry(ANATOMY, "10200004^Liver")): None,
        segment("foo", tag=entry(ANATOMY, "10200004^Hígado")): Role.LIVER,
        segment("foo", tag=entry(ANATOMY, "15776009^Some organ")): IGNORE,
        segment("foo", tag=entry(ALTERED, "367643001^Cyst", "SCT^64033007^Kidney")): IGNORE,
        segment("liver tumor bed", "gallbladder"): None,
        segment("foo", "gallbladder"): Role.GALLBLADDER,
        segment("tumor", tag=entry("85756007^Tissue", "85756007^Tissue")): LESION,
        segment("Lesion near the kidney"): LESION,
        segment("foo"): None,
    }
    assert suggested_roles(list(segments)) == list(segments.values())


def test_several_unnamed_labels_are_refused_with_their_volumes_and_the_remedy(tmp_path, ct):
    with pytest.raises(InputError) as refusal:
        read_case(ct, [save(tmp_path / "liver_seg.nrrd", LABELS)])
    assert f"label 2, {(LABELS == 2).sum() * GRID.voxel_volume_mm3 / 1000:.4g} ml" in str(refusal.value)
    assert "--role liver=1 --role lesion=2" in in_command_terms(str(refusal.value))


@pytest.mark.parametrize(
    "roles",
    [
        ["liver=1", "lesion=*"],
        ["lesion=*", "Liver = 1"],
        ["liver=m.nrrd:1", "lesion=m:2"],
        ["lesion=2", "liver=m:*"],
    ],
)
def test_a_role_is_given_by_value_by_file_or_to_every_label_left(tmp_path, ct, roles):
    case = read_case(ct, [save(tmp_path / "m.nrrd", LABELS)], roles=roles)
    assert (len(case.lesions), case.organ.count) == (2, (LABELS > 0).sum())


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (["lesion=7"], "No segment fits lesion=7"),
        (["liver=1", "lesion=tumour"], "No segment fits lesion=tumour"),
        (["lesion=2", "liver=2"], "Two roles"),
        (["spline=1"], "is not a role"),
        (["lesion"], "ROLE=SEGMENT"),
    ],
)
def test_a_wrong_role_option_is_refused(tmp_path, ct, roles, message):
    with pytest.raises(InputError, match=message):
        read_case(ct, [save(tmp_path / "m.nrrd", LABELS)], roles=roles)


def test_a_healthy_liver_may_lack_the_lesion_label_but_is_never_taken_for_it(tmp_path, ct):
    mask = save(tmp_path / "m.nrrd", LABELS > 0)
    case = read_case(ct, [mask], roles=["liver=1", "lesion=2"])
    assert case.lesions == ()
    assert "no label 2" in case.notes[0]
    with pytest.raises(InputError, match="No segment fits"):
        read_case(ct, [mask], roles=["lesion=2"])


def test_a_label_that_is_given_no_role_is_left_out_with_a_note(tmp_path, ct):
    case = read_case(ct, [save(tmp_path / "m.nrrd", LABELS)], roles=["lesion=2"])
    assert (len(case.lesions), case.organ) == (2, None)
    assert "label 1" in case.notes[0]


def test_a_label_that_two_masks_hold_needs_its_file(tmp_path, ct):
    masks = [save(tmp_path / "a.nrrd", LABELS > 0), save(tmp_path / "b.nrrd", LABELS == 2)]
    with pytest.raises(InputError, match="FILE:"):
        read_case(ct, masks, roles=["liver=1"])
    case = read_case(ct, masks, roles=[f"liver={masks[0]}:1"])
    assert (len(case.lesions), case.organ.count) == (2, (LABELS > 0).sum())


def test_the_labels_of_one_mask_are_found_beside_files_named_after_organs(tmp_path, ct):
    masks = [save(tmp_path / "m.nrrd", LABELS), save(tmp_path / "gallbladder.nrrd", CORNER)]
    case = read_case(ct, masks, roles=["liver=1", "lesion=2"])
    assert {role: region.count for role, region in case.anatomy.items()} == {
        Role.LIVER: (LABELS > 0).sum(),
        Role.GALLBLADDER: CORNER.sum(),
    }


def test_in_a_folder_of_organs_the_liver_is_the_liver_and_the_spleen_is_no_lesion(tmp_path, ct):
    masks = {"liver": LABELS == 1, "liver_tumor": LABELS == 2, "gallbladder": 0 * CORNER}
    for name, mask in (masks | dict.fromkeys(["spleen", "kidney_cyst_left", "vertebrae_L1"], CORNER)).items():
        save(tmp_path / "Läsion 肝" / f"{name}.nii.gz", mask)
    (tmp_path / "Läsion 肝" / "statistics.json").write_text("{}")
    case = read_case(ct, [tmp_path / "Läsion 肝"])
    assert sum(lesion.region.count for lesion in case.lesions) == (LABELS == 2).sum()
    assert {role: region.count for role, region in case.anatomy.items()} == {Role.LIVER: (LABELS > 0).sum()}
    assert "another organ" in case.notes[0]
    assert len(read_case(ct, [tmp_path / "Läsion 肝"], roles=["lesion=spleen"]).lesions) == 3


def test_a_spleen_on_its_own_is_no_lesion(tmp_path, ct):
    case = read_case(ct, [save(tmp_path / "spleen.nii.gz", CORNER)])
    assert (case.lesions, case.notes) == ((), ("No segment is a lesion.",))


def test_couinaud_segments_make_a_liver(tmp_path, ct):
    segments = (LABELS == 1) * (1 + np.arange(LABELS.shape[2]) // 5).astype(np.uint8)
    case = read_case(
        ct, [save(tmp_path / "x_couinaud.nrrd", segments), save(tmp_path / "m.nrrd", LABELS == 2)]
    )
    assert case.organ.count == (LABELS > 0).sum()
    assert case.anatomy[Role.SEGMENT_3].count == (segments == 3).sum()


def test_a_lesion_outside_the_liver_is_no_part_of_it(tmp_path, ct):
    case = read_case(ct, [save(tmp_path / "liver.nrrd", LABELS > 0), save(tmp_path / "m.nrrd", CORNER)])
    assert case.organ.count == (LABELS > 0).sum()


def test_choices_saved_with_a_segmentation_hold_until_an_option_overrides_them(tmp_path, ct):
    segments = [
        {"Name": "tumor", "Tags": "VSTAnnotatorRole:liver|"},
        {"Name": "x", "Tags": "VSTAnnotatorRole:lesion|VSTAnnotatorWhole:1|"},
    ]
    mask = save_segmentation(tmp_path / "s.seg.nrrd", [LABELS], segments)
    assert [lesion.name for lesion in read_case(ct, [mask]).lesions] == ["x"]
    assert read_case(ct, [mask], roles=["ignore=x"]).lesions == ()
