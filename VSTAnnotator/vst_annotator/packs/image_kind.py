"""The kind of image that a pack learned from, and the checks that refuse another kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.errors import InputError
from vst_annotator.packs.pack import Setting, Step

_RARE = 0.05


@dataclass(frozen=True)
class ImageKind:
    hounsfield: bool
    calibrated: bool
    colour: bool = False
    modality: str = ""
    whole: bool = False  # The whole image is described, and no outline.
    cut_in_plane: bool = False
    cut_across: bool = False  # The lesion reaches the first or last slice.

    @classmethod
    def of(cls, case: Case, lesion: Lesion) -> ImageKind:
        image = case.image
        whole = lesion.region.count == image.voxels.size
        colour = image.colour is not None
        return cls(
            is_hounsfield(image),
            image.calibrated,
            colour,
            image.modality,
            whole,
            *cut_edges(lesion.region, image.grid),
        )


def cut_edges(region: Region, grid: Grid) -> tuple[bool, bool]:
    """Whether the lesion reaches the image's edge in plane, and whether it reaches a volume's end."""
    shape = grid.shape
    cut = [region.start[axis] == 0 or region.stop[axis] == shape[axis] for axis in range(3)]
    return cut[1] or cut[2], cut[0] and shape[0] > 1


def checks_for(kinds: Sequence[ImageKind]) -> dict[str, Step]:
    """What all training images had in common is asked of every new one."""
    if not kinds:
        return {}
    checks = {}
    if all(kind.hounsfield for kind in kinds):
        checks["hounsfield"] = Step("checks.hounsfield")
    common: dict[str, Setting] = {}
    if len({kind.colour for kind in kinds}) == 1:
        common["in_colour"] = kinds[0].colour
    if len({kind.whole for kind in kinds}) == 1:
        common["whole"] = kinds[0].whole
    if all(kind.modality for kind in kinds):
        common["modalities"] = "|".join(sorted({kind.modality for kind in kinds}))
    if len(calibrated := {kind.calibrated for kind in kinds if not kind.whole}) > 1:
        raise InputError("Some images have a pixel size and some have none. Give it in a column pixel_mm.")
    if calibrated:
        common["calibrated"] = calibrated.pop()
    checks["image"] = Step("checks.like_training", common)
    if sum(kind.cut_in_plane for kind in kinds) < _RARE * len(kinds):
        cropped = sum(kind.cut_across for kind in kinds) >= _RARE * len(kinds)
        checks["uncut"] = Step("checks.uncut", {"in_plane_only": cropped})
    return checks
