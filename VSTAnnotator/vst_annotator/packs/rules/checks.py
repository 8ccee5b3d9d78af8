"""What must hold before a pack answers. Each check raises NotAssessable with the reason."""

from vst_annotator.case.case import Phase
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.measurements import measure
from vst_annotator.packs.image_kind import cut_edges
from vst_annotator.packs.subject import Subject

_NO_PIXEL_SIZE = "The picture has no pixel size. Give its pixel size in mm."


def hounsfield(subject: Subject) -> None:
    require_hounsfield(subject.case.image)


def characterisable(
    subject: Subject, least_long_axis_mm: float = 10, least_slice_multiple: float = 2
) -> None:
    """Below these sizes, partial volume decides what a lesion looks like."""
    image = subject.case.image
    if not image.calibrated:
        raise NotAssessable(_NO_PIXEL_SIZE)
    long_axis_mm = round(measure(subject.features.patch).long_axis_mm or 0.0, 1)
    thickness_mm = round(image.slice_thickness_mm, 3) if image.grid.shape[0] > 1 else 0.0
    reason = f"Too small to characterise: the long axis is {long_axis_mm:.1f} mm, under"
    stated_mm = round(measure(subject.features.patch).long_axis_mm or 0.0)  # "10 mm" is never under 10 mm.
    if max(long_axis_mm, stated_mm) < least_long_axis_mm:
        raise NotAssessable(f"{reason} {least_long_axis_mm:g} mm.")
    if max(long_axis_mm, stated_mm) < least_slice_multiple * thickness_mm:
        raise NotAssessable(f"{reason} {least_slice_multiple:g} times the {thickness_mm:g} mm slices.")


def uncut(subject: Subject, in_plane_only: bool = False) -> None:
    """`in_plane_only` is for a pack that reads nothing above or below the lesion."""
    if subject.lesion.lost_share > 0:
        raise NotAssessable("The lesion is cut by the edge of the image: part of its outline lies beyond it.")
    in_plane, across = cut_edges(subject.lesion.region, subject.case.image.grid)
    if in_plane or (across and not in_plane_only):
        raise NotAssessable("The lesion is cut by the edge of the image.")


def enhanced(subject: Subject) -> None:
    if subject.case.phase is None:
        raise NotAssessable("The contrast phase is not stated.")
    if subject.case.phase is Phase.UNENHANCED:
        raise NotAssessable("The scan is unenhanced.")


def like_training(
    subject: Subject,
    calibrated: bool | None = None,
    colour: bool | None = None,
    whole: bool | None = None,
    modalities: str = "",
    in_colour: bool | None = None,
) -> None:
    """Each setting says what all of the pack's training images were like."""
    image = subject.case.image
    if modalities and image.modality and image.modality not in modalities.split("|"):
        raise NotAssessable(
            f"The pack learned from {modalities.replace('|', ', ')}; this is {image.modality}."
        )
    if colour is not None and not image.stray_colour:
        in_colour = colour  # Packs with this setting took stray colour for colour, so it may be either.
    if in_colour is not None and in_colour != (image.colour is not None):
        learned, given = ("colour", "grey") if in_colour else ("grey", "in colour")
        raise NotAssessable(f"The pack learned from {learned} images; this one is {given}.")
    if whole is not None and whole != (subject.lesion.region.count == image.voxels.size):
        remedy = "whole images; give it no mask" if whole else "outlined lesions; give it a mask"
        raise NotAssessable(f"The pack learned from {remedy}.")
    if calibrated and not image.calibrated:
        raise NotAssessable(_NO_PIXEL_SIZE)
    if calibrated is False and image.calibrated:
        raise NotAssessable("The pack learned from pictures measured in pixels; this one is measured in mm.")


RULES = (hounsfield, characterisable, uncut, enhanced, like_training)
