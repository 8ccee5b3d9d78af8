"""What must hold before a pack answers. Each check raises NotAssessable with the reason."""

from vst_annotator.errors import NotAssessable
from vst_annotator.features.measurements import measure
from vst_annotator.imaging.case import Phase
from vst_annotator.imaging.hounsfield import require_hounsfield
from vst_annotator.packs.subject import Subject


def hounsfield(subject: Subject) -> None:
    require_hounsfield(subject.case.image)


def characterisable(
    subject: Subject, least_long_axis_mm: float = 10, least_slice_multiple: float = 2
) -> None:
    """Below these sizes, partial volume decides what a lesion looks like."""
    image = subject.case.image
    if not image.calibrated:
        raise NotAssessable("The picture has no pixel size. Give it with --pixel-mm.")
    long_axis_mm = round(subject.features.patch.shared(measure).long_axis_mm or 0.0, 1)
    thickness_mm = round(image.grid.spacing_mm[0], 3) if image.grid.shape[0] > 1 else 0.0
    reason = f"Too small to characterise: the long axis is {long_axis_mm:.1f} mm, under"
    if long_axis_mm < least_long_axis_mm:
        raise NotAssessable(f"{reason} {least_long_axis_mm:g} mm.")
    if long_axis_mm < least_slice_multiple * thickness_mm:
        raise NotAssessable(f"{reason} {least_slice_multiple:g} times the {thickness_mm:g} mm slices.")


def uncut(subject: Subject, in_plane_only: bool = False) -> None:
    """`in_plane_only` is for a pack that reads nothing above or below the lesion."""
    lesion, shape = subject.lesion, subject.case.image.grid.shape
    if lesion.lost_share > 0:
        raise NotAssessable("The lesion is cut by the edge of the image: part of its outline lies beyond it.")
    axes = (1, 2) if in_plane_only or shape[0] == 1 else (0, 1, 2)
    if any(lesion.region.start[axis] == 0 or lesion.region.stop[axis] == shape[axis] for axis in axes):
        raise NotAssessable("The lesion is cut by the edge of the image.")


def enhanced(subject: Subject) -> None:
    if subject.case.phase is None:
        raise NotAssessable("The contrast phase is not stated.")
    if subject.case.phase is Phase.UNENHANCED:
        raise NotAssessable("The scan is unenhanced.")


RULES = (hounsfield, characterisable, uncut, enhanced)
