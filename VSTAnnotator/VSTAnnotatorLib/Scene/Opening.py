"""Bringing a report from a file into the scene, and tying it to its image and outlines there."""

from contextlib import suppress
from dataclasses import replace

import slicer

from vst_annotator.errors import InputError
from vst_annotator.packs.storage import builtin_packs, load_pack
from vst_annotator.reports.report import Report
from vst_annotator.review.updating import has_outlines_of, require_same_image
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Scene import Drawing, Geometry, Pairing, ReportNodes, Views
from VSTAnnotatorLib.Scene.Inputs import DEFAULT_PACK, IMAGES, Inputs
from VSTAnnotatorLib.Scene.Session import Session, Snapshot


def addReport(scene: slicer.vtkMRMLScene, report: Report) -> slicer.vtkMRMLTextNode:
    """The report's node. Another draft of the same report that the scene holds is left as it is.

    A draft that has been signed since is not added: the signed report is what there is to open.
    """
    if not report.signature and (later := ReportNodes.laterState(scene, report)):
        return later
    same = (node for node in ReportNodes.versionsOf(scene, report) if ReportNodes.reportOf(node) == report)
    return next(same, None) or ReportNodes.add(scene, report)


def tie(node: slicer.vtkMRMLTextNode, pack: str = DEFAULT_PACK) -> bool:
    """Find the report's image in the scene, if it is there. Its outlines are drawn unless they are too."""
    if ReportNodes.inputsOf(node):
        return True
    scene, report = node.GetScene(), ReportNodes.reportOf(node)
    for volume in reversed([each for each in scene.GetNodes() if each.GetClassName() in IMAGES]):
        inputs = inputsFor(report, Inputs(volume, pack=pack, dicomFiles=Desktop.dicomFiles(volume)))
        session = Session(inputs, report, node=node)
        if bare := _ifItsImage(session, report):
            session.apply(_withOutlines(session, report, bare))
            session.store()
            return True
    return False


def isOfImage(report: Report, inputs: Inputs) -> bool:
    bare = Inputs(inputs.volume, pack=inputs.pack, dicomFiles=Desktop.dicomFiles(inputs.volume))
    return bool(_ifItsImage(Session(bare, report), report))


def inputsFor(report: Report, inputs: Inputs) -> Inputs:
    """The inputs with the report's own pack and phase, as another would put its proposals out of date."""
    name = report.pack.name
    pack = inputs.pack if load_pack(inputs.pack).manifest.name == name else name
    if pack != inputs.pack and pack not in builtin_packs():
        raise InputError(f'The report was made with the pack "{name}". Choose that pack first.')
    return replace(inputs, pack=pack, phase=report.phase, lesionsOnly=True)


def drawOutlines(report: Report, snapshot: Snapshot) -> slicer.vtkMRMLSegmentationNode:
    """A new segmentation, with the report's lesions and the snapshot's anatomy."""
    shapes = Drawing.shapesOf(snapshot.case, Drawing.lesionsOf(report))
    return Drawing.addSegmentation(snapshot.inputs.volume, "Report outlines", shapes, snapshot.worldGrid)


def _ifItsImage(session: Session, report: Report) -> Snapshot | None:
    volume = session.inputs.volume
    size = volume.GetImageData() and sorted(volume.GetImageData().GetDimensions())
    # The size rules most volumes out without a copy. Under a transform, they may be resampled to another.
    if size == sorted(report.grid.shape) or volume.GetParentTransformNode() or Geometry.isSheared(volume):
        with suppress(InputError):
            snapshot = session.prepare()()
            require_same_image(report, snapshot.case)
            return snapshot
    return None


def _withOutlines(session: Session, report: Report, bare: Snapshot) -> Snapshot:
    if bare.pack.describes_whole_images and has_outlines_of(report, bare.case):
        return bare
    volume = bare.inputs.volume
    for node in reversed(Views.nodesOf(volume.GetScene(), "vtkMRMLSegmentationNode")):
        if Pairing.sourceOf(node) not in (None, volume):
            continue
        session.inputs = replace(bare.inputs, segmentation=node)
        with suppress(InputError):  # Such as another patient's, or one whose roles nobody has given.
            if has_outlines_of(report, (snapshot := session.prepare()()).case):
                return snapshot
    session.inputs = replace(bare.inputs, segmentation=drawOutlines(report, bare))
    return session.prepare()()
