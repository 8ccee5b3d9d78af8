"""The liver's roles, and the names and SNOMED CT codes that segments bear for them."""

from enum import StrEnum

from vst_annotator.case.organ_type import OrganType, Structure, StructureKind


class Role(StrEnum):
    LIVER = "liver"
    GALLBLADDER = "gallbladder"
    SEGMENT_1 = "segment_1"
    SEGMENT_2 = "segment_2"
    SEGMENT_3 = "segment_3"
    SEGMENT_4 = "segment_4"
    SEGMENT_5 = "segment_5"
    SEGMENT_6 = "segment_6"
    SEGMENT_7 = "segment_7"
    SEGMENT_8 = "segment_8"
    VESSELS = "vessels"  # Vessels of the liver that were not told apart.
    PORTAL_VEIN = "portal_vein"
    LEFT_PORTAL_VEIN = "left_portal_vein"
    RIGHT_PORTAL_VEIN = "right_portal_vein"
    HEPATIC_VEIN = "hepatic_vein"
    LEFT_HEPATIC_VEIN = "left_hepatic_vein"
    MIDDLE_HEPATIC_VEIN = "middle_hepatic_vein"
    RIGHT_HEPATIC_VEIN = "right_hepatic_vein"
    INFERIOR_VENA_CAVA = "inferior_vena_cava"
    HEPATIC_ARTERY = "hepatic_artery"


COUINAUD_ROLES = tuple(role for role in Role if role.startswith("segment_"))
VESSEL_ROLES = tuple(role for role in Role if role.endswith(("vessels", "vein", "cava", "artery")))


def _couinaud_segment(number: int, numeral: str, *other_names: str, code: str = "") -> Structure:
    # "Segment 2" alone is Slicer's name for any second segment, so a digit needs the liver beside it.
    by_digit = f"((liver|hepatic) seg(ment)?|couinaud( seg(ment)?)?) 0?{number}"
    by_numeral = f"(seg(ment)?|couinaud) {numeral}[ab]?"
    names = (by_digit, by_numeral, *other_names)
    return Structure(StructureKind.PART, names, code, f"Couinaud segment {number}")


def _vessel(*names: str, code: str = "") -> Structure:
    return Structure(StructureKind.VESSEL, names, code)


def _portal_branch(side: str, acronym: str) -> Structure:
    return _vessel(rf"{side}\b.*\bportal\b.*", rf"portal\b.*\b{side}", acronym)


def _hepatic_vein(side: str, acronym: str) -> Structure:
    return _vessel(f"{side} hepatic vein", f"hepatic vein {side}", acronym)


_STRUCTURES = {
    Role.GALLBLADDER: Structure(names=("gall ?bladder",), code="28231008"),
    Role.SEGMENT_1: _couinaud_segment(1, "i", "caudate lobe", code="71133005"),
    Role.SEGMENT_2: _couinaud_segment(2, "ii"),
    Role.SEGMENT_3: _couinaud_segment(3, "iii"),
    Role.SEGMENT_4: _couinaud_segment(4, "iv"),
    Role.SEGMENT_5: _couinaud_segment(5, "v"),
    Role.SEGMENT_6: _couinaud_segment(6, "vi"),
    Role.SEGMENT_7: _couinaud_segment(7, "vii"),
    Role.SEGMENT_8: _couinaud_segment(8, "viii"),
    Role.VESSELS: _vessel("(hepatic|liver)vessel"),
    Role.PORTAL_VEIN: _vessel(
        "portal ?(vein|venous system|tree)", "vena portae?", "^portal$", "mpv", code="32764006"
    ),
    Role.LEFT_PORTAL_VEIN: _portal_branch("left", "lpv"),
    Role.RIGHT_PORTAL_VEIN: _portal_branch("right", "rpv"),
    Role.HEPATIC_VEIN: _vessel("(hepatic|liver) ?vein", "^hepatic$", code="8993003"),
    Role.LEFT_HEPATIC_VEIN: _hepatic_vein("left", "lhv"),
    Role.MIDDLE_HEPATIC_VEIN: _hepatic_vein("middle", "mhv"),
    Role.RIGHT_HEPATIC_VEIN: _hepatic_vein("right", "rhv"),
    Role.INFERIOR_VENA_CAVA: _vessel(
        "ivc", "(?<!superior )vena ?cava(?! superior)", "postcava", code="64131007"
    ),
    Role.HEPATIC_ARTERY: _vessel("(hepatic|liver) ?arter(y|ies)", code="76015000"),
}
LIVER = OrganType(
    Role.LIVER.value,
    names=("hepatic", "leber", "foie", "higado", "fegato"),
    code="10200004",
    structures={role.value: structure for role, structure in _STRUCTURES.items()},
    part_files=("couinaud", "liver segments"),
)
