"""A lesion from a click or a drag on a volume, with no report open."""

import numpy as np
import slicer

from vst_annotator.case.assembly import build_case
from vst_annotator.case.case import Case
from vst_annotator.outlines.prompts import AxisPrompt, PointPrompt, Prompt
from vst_annotator.packs.prompting import outline_lesion
from vst_annotator.packs.storage import load_pack
from VSTAnnotatorLib.Scene import Drawing, Volumes
from VSTAnnotatorLib.Scene.Inputs import DEFAULT_PACK


class Outliner:
    """It keeps its copy of the volume from one lesion to the next."""

    def __init__(self) -> None:
        self._pack = load_pack(DEFAULT_PACK)
        self._copied: tuple[object, Case] | None = None

    def labelmap(
        self, volume: slicer.vtkMRMLVolumeNode, target: slicer.vtkMRMLSegmentationNode, points: np.ndarray
    ) -> tuple[slicer.vtkOrientedImageData, tuple[str, ...]]:
        """The lesion in the coordinates of `target`, and any doubts about it. `points` are in LPS."""
        time = Volumes.modifiedTime(volume)
        if not self._copied or self._copied[0] != time:
            self._copied = time, build_case(Volumes.snapshot(volume)())
        case = self._copied[1]
        outline = outline_lesion(case, promptOf(points), self._pack)
        return Drawing.labelmapOf(target, outline.region, case.image.grid), outline.doubts


def promptOf(points: np.ndarray) -> Prompt:
    return PointPrompt(points) if len(points) == 1 else AxisPrompt(points)
