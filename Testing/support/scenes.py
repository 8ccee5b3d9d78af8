"""Real MRML scenes, and nodes in them, as Slicer's own loaders would leave them."""

import numpy as np
import SimpleITK as sitk
import slicer
import vtk

from VSTAnnotatorLib.Scene import Drawing, Geometry

LOGICS = (
    slicer.vtkSlicerColorLogic,
    slicer.vtkSlicerVolumesLogic,
    slicer.vtkSlicerSegmentationsModuleLogic,
    slicer.vtkSlicerMarkupsLogic,
)


class Scene:
    """`mrml` is the scene. The logics register their classes of node in it, and must live as long."""

    def __init__(self):
        self.mrml = slicer.vtkMRMLScene()
        manager = slicer.vtkDataIOManager()
        manager.SetCacheManager(slicer.vtkCacheManager())
        self.mrml.SetCacheManager(manager.GetCacheManager())
        self.mrml.SetDataIOManager(manager)
        self.application = slicer.vtkSlicerApplicationLogic()
        vtk.vtkLogger.SetStderrVerbosity(
            vtk.vtkLogger.VERBOSITY_OFF
        )  # The wheel has no colour files to find.
        self.application.SetMRMLScene(self.mrml)
        self.logics = [kind() for kind in LOGICS]
        self.application.SetModuleLogic("Colors", self.logics[0])
        for logic in self.logics:
            logic.SetMRMLApplicationLogic(self.application)
            logic.SetMRMLScene(self.mrml)
        vtk.vtkLogger.SetStderrVerbosity(vtk.vtkLogger.VERBOSITY_WARNING)

    def load_volume(self, path):
        return self.logics[1].AddArchetypeVolume(str(path), "image")

    def load_picture(self, path):
        """The wheel cannot read pictures. The desktop reads them through ITK, like this."""
        picture = sitk.ReadImage(path)
        across, down = picture.GetSpacing()
        volume = self.add_volume(sitk.GetArrayFromImage(picture)[None], np.diag([-across, -down, 1, 1]))
        volume.AddDefaultStorageNode(str(path))
        return volume

    def load_segmentation(self, path):
        return self.logics[2].LoadSegmentationFromFile(str(path))

    def add_case(self, case, name="image"):
        return Drawing.addCase(self.mrml, case, name, case.lesions)

    def add_volume(self, voxels, ijk_to_ras=None, name="image"):
        volume = self.mrml.AddNewNodeByClass("vtkMRMLScalarVolumeNode", name)
        data = vtk.vtkImageData()
        Geometry.fill(data, voxels)
        volume.SetIJKToRASMatrix(matrix(np.eye(4) if ijk_to_ras is None else ijk_to_ras))
        volume.SetAndObserveImageData(data)
        return volume

    def add_labels(self, labels, names, ijk_to_ras=None, node=None):
        """Segments that share one layer, named by label."""
        node = node or self.mrml.AddNewNodeByClass("vtkMRMLSegmentationNode", "outlines")
        layer = slicer.vtkOrientedImageData()
        Geometry.fill(layer, labels.astype(np.uint8))
        layer.SetImageToWorldMatrix(matrix(np.eye(4) if ijk_to_ras is None else ijk_to_ras))
        for label, name in names.items():
            segment = slicer.vtkSegment()
            segment.SetName(name)
            segment.SetLabelValue(label)
            segment.AddRepresentation("Binary labelmap", layer)
            node.GetSegmentation().AddSegment(
                segment, f"Segment_{node.GetSegmentation().GetNumberOfSegments() + 1}"
            )
        return node

    def add_transform(self, to_parent, *nodes):
        transform = self.mrml.AddNewNodeByClass("vtkMRMLTransformNode")
        transform.SetAndObserveTransformToParent(to_parent)
        for node in nodes:
            node.SetAndObserveTransformNodeID(transform.GetID())
        return transform

    def first(self, kind):
        return next(node for node in self.mrml.GetNodes() if node.IsA(kind) and not node.GetHideFromEditors())

    def save_and_reopen(self, path):
        assert self.mrml.WriteToMRB(str(path))
        self.mrml.Clear(False)
        assert self.mrml.ReadFromMRB(str(path))


def matrix(array):
    made = vtk.vtkMatrix4x4()
    made.DeepCopy(np.ravel(array).tolist())
    return made


def erase(node, segment_id, where):
    """Edit a contour as Segment Editor does. `where` picks voxels of the segment by their (k, j, i)."""
    eraser = slicer.vtkOrientedImageData()
    node.GetBinaryLabelmapRepresentation(segment_id, eraser)
    voxels = Geometry.arrayOf(eraser)
    voxels[where(*np.indices(voxels.shape, sparse=True)) & (voxels > 0)] = 0
    slicer.vtkSlicerSegmentationsModuleLogic.SetBinaryLabelmapToSegment(eraser, node, segment_id)
