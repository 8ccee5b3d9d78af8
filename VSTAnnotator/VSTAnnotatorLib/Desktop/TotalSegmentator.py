"""The TotalSegmentator extension, where the user has it, as another source of the liver and its vessels."""

import slicer

from vst_annotator.case.organ_type import IGNORE
from vst_annotator.case.segments import Segment
from vst_annotator.organs.liver.roles import LIVER, Role
from VSTAnnotatorLib.Scene import Drawing, Segments

MODULE = "TotalSegmentator"
# By its task: the structures that we take, under the IDs that it gives their segments.
ROLES = {
    "total": {
        "liver": Role.LIVER,
        "gallbladder": Role.GALLBLADDER,
        "portal_vein_and_splenic_vein": Role.PORTAL_VEIN,
        "inferior_vena_cava": Role.INFERIOR_VENA_CAVA,
    },
    "liver_vessels": {"liver_vessels": Role.VESSELS},
}


def isInstalled() -> bool:
    return MODULE in slicer.util.moduleNames()


def anatomyOf(volume: slicer.vtkMRMLVolumeNode) -> list[Segment]:
    """The structures that it finds, with their roles. This takes minutes, and leaves no node behind."""
    logic = slicer.util.getModuleLogic(MODULE)
    logic.setupPythonRequirements()
    found: list[Segment] = []
    for task, roles in ROLES.items():
        output = Drawing.addSegmentation(volume, MODULE)  # It empties the node that it is given.
        try:
            # Only the task "total" takes a subset. Being interactive, it offers its fast mode without a GPU.
            subset = list(roles) if task == "total" else None
            logic.process(volume, output, quality="normal", task=task, subset=subset, interactive=True)
            for segmentId in output.GetSegmentation().GetSegmentIDs():
                Segments.setRole(output, segmentId, roles.get(segmentId, IGNORE))
            found += [each for each in Segments.segmentsOf(output, LIVER) if each.region.count]
        finally:
            Drawing.remove(output)
    return found
