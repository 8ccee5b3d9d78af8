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
from vst_annotator.case.organ_type import LESION, OrganType
from vst_annotator.case.role_options import mask_stem
from vst_annotator.case.segments import Segment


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
    return name if role not in (None, LESION) and not is_plain_anatomy(name, organ) else ""


def hint_holds(
    segment: Segment, role: str, others: Sequence[Segment], lesions: Sequence[Segment], organ: OrganType
) -> bool:
    """Whether the only segment of a file is the anatomy that its name hints at, beside these others."""
    if lesions:
        return role != organ.name or all(lesion.volume_ml <= segment.volume_ml for lesion in lesions)
    if is_case_name(hinting_name(segment, organ), organ):
        return False
    return _may_be_whole_organ(segment) if role == organ.name else bool(others)


def is_lesion_of_named_case(segment: Segment, organ: OrganType) -> bool:
    """Whether a mask is named after its case, and is too small to be the organ in that name."""
    name = hinting_name(segment, organ)
    if role_of_file_name(name, organ) in organ.structures:  # A vessel or a part is as small as a lesion.
        return False
    return is_case_name(name, organ) and not _may_be_whole_organ(segment)


def _may_be_whole_organ(segment: Segment) -> bool:
    # Nothing speaks against one without voxels, which is how the panel asks for a suggestion.
    return not segment.region.count or segment.is_of_organ_size
