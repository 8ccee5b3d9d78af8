"""A stand-in for the layout manager. The views are real nodes, laid out by Slicer's own logic."""

from types import SimpleNamespace

import slicer
import vtk

SIZE = (400, 300)


class qMRMLLayoutManager:
    threeDViewCount = 0

    def __init__(self, scene):
        self._scene, self._interactors = scene, {}
        self._logic = slicer.vtkMRMLLayoutLogic()
        self._logic.SetMRMLScene(scene)
        layout = self._logic.GetLayoutNode()
        layout.SetViewArrangement(layout.SlicerLayoutFourUpView)
        layout.AddObserver("ModifiedEvent", self._map)
        scene.AddObserver(scene.EndBatchProcessEvent, self._map)
        self._map()

    def sliceViewNames(self):
        return tuple(view.GetLayoutName() for view in self._views())

    def sliceWidget(self, name):
        interactor = self._interactors.setdefault(name, vtk.vtkGenericRenderWindowInteractor())
        interactor.SetInteractorStyle(None)
        node = self._scene.GetSingletonNode(name, "vtkMRMLSliceNode")
        view = SimpleNamespace(interactor=lambda: interactor, mrmlSliceNode=lambda: node)
        view.setViewCursor = view.setDefaultViewCursor = lambda cursor: None
        return SimpleNamespace(sliceView=lambda: view)

    def _views(self):
        return [node for node in self._scene.GetNodes() if node.IsA("vtkMRMLSliceNode")]

    def _map(self, *_event):
        for view in self._views():
            view.SetMappedInLayout(view in list(self._logic.GetViewNodes()))
            view.SetDimensions(*SIZE, 1)
            if not self._scene.GetSingletonNode(view.GetLayoutName(), "vtkMRMLSliceCompositeNode"):
                layers = slicer.vtkMRMLSliceCompositeNode()
                layers.SetLayoutName(view.GetLayoutName())
                self._scene.AddNode(layers)
