"""The nodes and choices from which a report is made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import slicer

from vst_annotator.case.case import Phase

DEFAULT_PACK = "liver-ct"
PHASE = "VSTAnnotator.Phase"
IMAGES = ("vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode")
SEGMENTATIONS = ("vtkMRMLSegmentationNode",)


@dataclass(frozen=True)
class Inputs:
    """Without a segmentation, the whole image is described."""

    volume: slicer.vtkMRMLVolumeNode
    segmentation: slicer.vtkMRMLSegmentationNode | None = None
    pack: str = DEFAULT_PACK  # A built-in name or a path.
    phase: Phase | None = None
    otherPhases: Mapping[Phase, slicer.vtkMRMLVolumeNode] = field(default_factory=dict)
    split: bool = True  # Each island of a segment is a lesion.
    caseId: str | None = None  # By default, a hash of the image.
    dicomFiles: tuple[Path, ...] = ()
    # A report's file holds no outline of the organ. Its answers stand though the scene has none either.
    lesionsOnly: bool = False
    studyDate: date | None = None  # For a new report, as a table gave it. No scene stores this true date.

    @property
    def volumes(self) -> list[slicer.vtkMRMLVolumeNode]:
        return [node for node in (self.volume, *self.otherPhases.values()) if node]

    @property
    def nodes(self) -> list[slicer.vtkMRMLNode]:
        return [node for node in (self.volume, self.segmentation, *self.otherPhases.values()) if node]


def statedPhase(node: slicer.vtkMRMLNode | None) -> Phase | None:
    """The phase that a report, or a volume of our own making, carries."""
    return next((phase for phase in Phase if node and phase == node.GetAttribute(PHASE)), None)
