"""Names that only hint at anatomy: `lung1_label` may be a lung, or the lesion of the case "lung1"."""

from collections.abc import Sequence

from vst_annotator.case.names import (
    coded_role,
    is_case_name,
    is_plain_anatomy,
    recognised_role,
    role_of_file_name,
    role_of_name,
)
from vst_annotator.case.organ_type import IGNORE, OrganType
from vst_annotator.case.role_options import mask_stem
from vst_annotator.case.segments import Segment

# A mask with a larger cross-section, that of a disc of 87 mm, may be a whole organ.
_ORGAN_SECTION_MM2 = 6000


def hinting_name(segment: Segment, organ: OrganType) -> str:
    """The segment's name or its file's, if that alone makes it anatomy, and says more than the anatomy."""
    if coded_role(segment.terminology, organ):
        return ""
    if role := role_of_name(segment.name, organ):
        name = segment.name
    elif recognised_role(segment, organ):
        return ""
    else:
        name = mask_stem(segment.source)
        role = role_of_file_name(name, organ)
    return name if role in (organ.name, IGNORE) and not is_plain_anatomy(name, organ) else ""


def hint_holds(
    segment: Segment, role: str, others: Sequence[Segment], lesions: Sequence[Segment], organ: OrganType
) -> bool:
    """Whether the only segment of a file is the anatomy that its name hints at, beside these others."""
    if lesions:
        return role == IGNORE or all(lesion.volume_ml <= segment.volume_ml for lesion in lesions)
    if is_case_name(hinting_name(segment, organ), organ):
        return False
    return bool(others) if role == IGNORE else _may_be_whole_organ(segment)


def is_lesion_of_named_case(segment: Segment, organ: OrganType) -> bool:
    """Whether a mask is named after its case, and is too small to be the organ in that name."""
    return is_case_name(hinting_name(segment, organ), organ) and not _may_be_whole_organ(segment)


def _may_be_whole_organ(segment: Segment) -> bool:
    if not segment.region.count:  # Nothing speaks against it. The panel suggests roles without the voxels.
        return True
    grid = segment.grid
    sections_mm2 = [
        counts.max() * grid.voxel_volume_mm3 / step_mm
        for counts, step_mm in zip(segment.region.profiles, grid.spacing_mm, strict=True)
    ]
    return bool(max(sections_mm2) > _ORGAN_SECTION_MM2)
