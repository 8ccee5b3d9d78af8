"""The 3D view: the organ, translucent, with its lesions, and the current one marked."""

import numpy as np
import slicer
import vtk

from vst_annotator.case.geometry import Grid, Region
from VSTAnnotatorLib.Scene import Drawing, Geometry, Views
from VSTAnnotatorLib.Scene.Borrowed import Borrowed

MOST_VOXELS_ACROSS = 70  # A larger region is sampled more coarsely: the surface is only for orientation.
MARGIN_MM = 20
ORGAN, OTHERS, CURRENT = "Organ", "Other lesions", "Current lesion"
# Colour and opacity. The current lesion differs in brightness too, for colour-blind readers.
LOOKS = {ORGAN: ((0.87, 0.6, 0.5), 0.25), OTHERS: ((1.0, 0.9, 0.4), 1.0), CURRENT: ((0.9, 0.1, 0.1), 1.0)}
PREVIEW_COLOUR = (0.2, 1.0, 0.9)


class Surfaces:
    """They are models of our own: one segment of the user's may hold 70 lesions."""

    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        self._scene = scene
        self._models: dict[str, slicer.vtkMRMLModelNode] = {}
        self._aimedAt = vtk.vtkBoundingBox()
        self._meshes: dict[tuple[str, Grid], vtk.vtkPolyData] = {}

    def show(self, regions: dict[str, list[Region]], grid: Grid) -> None:
        """`regions` has a list for each of `LOOKS`, and `grid` lies in the world."""
        known, self._meshes = self._meshes, {}
        for name, group in regions.items():
            together = vtk.vtkAppendPolyData()
            together.AddInputData(vtk.vtkPolyData())  # It refuses to run with no input.
            for region in (each for each in group if each.count):
                key = region.digest, grid
                self._meshes[key] = known.get(key) or _smoothSurface(region, grid)
                together.AddInputData(self._meshes[key])
            together.Update()
            self._model(name).SetAndObservePolyData(together.GetOutput())

    def aimCameras(self, borrowed: Borrowed) -> None:
        """Fill each 3D view with the surfaces, seen from the front, unless they are still where they were."""
        bounds = vtk.vtkBoundingBox()
        for mesh in self._meshes.values():
            bounds.AddBounds(mesh.GetBounds())
        if not bounds.IsValid() or self._aimedAt.Contains(bounds):
            return
        bounds.Inflate(MARGIN_MM)
        self._aimedAt = bounds
        middle = np.add(bounds.GetMinPoint(), bounds.GetMaxPoint()) / 2
        radius = 0.5 * bounds.GetMaxLength()
        for view in Views.nodesOf(self._scene, "vtkMRMLViewNode"):
            borrowed.set(view, BoxVisible=False, AxisLabelsVisible=False)
        for node in Views.nodesOf(self._scene, "vtkMRMLCameraNode"):
            camera = node.GetCamera()
            distance = radius / np.sin(np.radians(camera.GetViewAngle() / 2))
            borrowed.remember(camera, "ClippingRange")
            borrowed.set(
                camera,
                FocalPoint=middle,
                Position=middle + np.array([0, distance, 0]),
                ViewUp=(0, 0, 1),
                ParallelScale=radius,
            )
            node.ResetClippingRange()

    def remove(self) -> None:
        self._aimedAt = vtk.vtkBoundingBox()
        while self._models:
            Drawing.remove(self._models.popitem()[1])

    def _model(self, name: str) -> slicer.vtkMRMLModelNode:
        if name not in self._models:
            self._models[name] = model = Drawing.addPassingNode(self._scene, slicer.vtkMRMLModelNode(), name)
            model.SetSelectable(False)  # The user's markups must not snap to it.
            colour, opacity = LOOKS[name]
            model.GetDisplayNode().SetColor(colour)
            model.GetDisplayNode().SetOpacity(opacity)
        return self._models[name]


def addPreview(scene: slicer.vtkMRMLScene, region: Region, grid: Grid) -> slicer.vtkMRMLModelNode:
    """An outline to look at, true to its voxels. A hidden segmentation makes Slicer log errors."""
    model = Drawing.addPassingNode(scene, slicer.vtkMRMLModelNode(), "Suggested outline")
    model.SetAndObservePolyData(_boundary(region, grid, np.ones(3, int)))
    model.SetSelectable(False)
    display = model.GetDisplayNode()
    display.SetColor(PREVIEW_COLOUR)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(2)
    return model


def _smoothSurface(region: Region, grid: Grid) -> vtk.vtkPolyData:
    steps = np.ceil(np.divide(region.voxels.shape, MOST_VOXELS_ACROSS)).astype(int)
    smooth = vtk.vtkWindowedSincPolyDataFilter()
    smooth.SetInputData(_boundary(region, grid, steps))
    smooth.SetPassBand(0.02)
    smooth.SetNumberOfIterations(30)
    smooth.NormalizeCoordinatesOn()
    normals = vtk.vtkPolyDataNormals()
    normals.SetInputConnection(smooth.GetOutputPort())
    normals.SplittingOff()
    normals.AutoOrientNormalsOn()
    normals.Update()
    return normals.GetOutput()


def _boundary(region: Region, grid: Grid, steps: np.ndarray) -> vtk.vtkPolyData:
    """A closed surface in RAS, from every `steps`-th voxel along each axis."""
    sampled = region.voxels[:: steps[0], :: steps[1], :: steps[2]]
    voxels = vtk.vtkImageData()
    Geometry.fill(voxels, np.pad(sampled, 1).view(np.uint8), (-1, -1, -1))
    contour = vtk.vtkDiscreteFlyingEdges3D()
    contour.SetInputData(voxels)
    contour.SetValue(0, 1)
    contour.ComputeScalarsOff()
    contour.ComputeNormalsOff()
    toRas = vtk.vtkTransform()
    toRas.SetMatrix(Geometry.ijkToRasOf(grid.cropped(region.box)))
    toRas.Scale(*steps[::-1])
    placed = vtk.vtkTransformPolyDataFilter()
    placed.SetInputConnection(contour.GetOutputPort())
    placed.SetTransform(toRas)
    placed.Update()
    return placed.GetOutput()
