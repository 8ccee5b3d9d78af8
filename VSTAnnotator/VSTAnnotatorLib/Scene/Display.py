"""A display made for reading, on the user's own nodes and views. All that it changes is given back."""

import slicer

from vst_annotator.case.case import Phase
from VSTAnnotatorLib.Scene import Pairing, Views
from VSTAnnotatorLib.Scene.Borrowed import Borrowed
from VSTAnnotatorLib.Scene.EarlierView import EarlierView, Focus
from VSTAnnotatorLib.Scene.Inputs import Inputs

# By the number of phases: a layout of Slicer's own, and its slice views in reading order.
PHASE_LAYOUTS = {
    2: (slicer.vtkMRMLLayoutNode.SlicerLayoutSideBySideView, ("Red", "Yellow")),
    3: (slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView, ("Red", "Green", "Yellow")),
    4: (slicer.vtkMRMLLayoutNode.SlicerLayoutTwoOverTwoView, ("Red", "Slice4", "Green", "Yellow")),
}
# A view's bar has room for two letters.
PHASE_LABELS = {
    None: "?",
    Phase.UNENHANCED: "NC",
    Phase.ARTERIAL: "AP",
    Phase.PORTAL: "PV",
    Phase.DELAYED: "DP",
}


class Display:
    def __init__(self, scene: slicer.vtkMRMLScene) -> None:
        self.scene = scene
        self._unfilled: set[slicer.vtkMRMLSegmentationNode] = set()
        self.views, self.nodes, self._hidden = Borrowed(), Borrowed(), Borrowed()
        self.earlier = EarlierView(scene)

    @property
    def overlaysHidden(self) -> bool:
        return bool(self._hidden)

    def show(self, inputs: Inputs, window: tuple[float, float] | None) -> None:
        """`window` is a width and a level. Without one, the image keeps the user's."""
        self._showImages(inputs)
        if window:
            for volume in inputs.volumes:
                volume.CreateDefaultDisplayNodes()
                display = volume.GetDisplayNode()
                self.nodes.remember(display, "AutoWindowLevel", "Window", "Level")
                display.AutoWindowLevelOff()
                display.SetWindowLevel(*window)
        self.removeFills()
        for segmentation in self._unfilled:
            if segmentation is inputs.segmentation:
                self.outline(segmentation)
            elif Pairing.sourceOf(segmentation) is not inputs.volume:  # It may be another patient's.
                self.nodes.set(segmentation.GetDisplayNode(), Visibility=False)

    def showEarlier(self, focus: Focus | None) -> None:
        self.earlier.want(focus)
        if focus and self.overlaysHidden:  # Its outline is new.
            self.hideOverlays(True)

    def removeFills(self) -> None:
        """A fill would tint the very tissue that the reader is judging. Each segmentation is changed once."""
        for segmentation in Views.nodesOf(self.scene, "vtkMRMLSegmentationNode"):
            if segmentation not in self._unfilled:
                self._unfilled.add(segmentation)
                segmentation.CreateDefaultDisplayNodes()
                self.nodes.set(segmentation.GetDisplayNode(), Visibility2DFill=False)

    def outline(self, segmentation: slicer.vtkMRMLSegmentationNode) -> None:
        segmentation.CreateDefaultDisplayNodes()
        self.nodes.set(
            segmentation.GetDisplayNode(),
            Visibility=True,
            Visibility2D=True,
            Visibility3D=False,  # `Surfaces` draws the lesions one by one, so that one can be marked.
            Visibility2DFill=False,
            Visibility2DOutline=True,
        )

    def hideOverlays(self, hide: bool) -> None:
        """Everything that is drawn over the image in a slice view, whoever drew it."""
        if not hide:
            self._hidden.giveBack()
            return
        for display in Views.nodesOf(self.scene, *Views.OVERLAYS):
            self._hidden.set(display, Visibility2D=False)
        for view in Views.sliceViews(self.scene):
            self._hidden.set(Views.layersOf(view), LabelOpacity=0, ForegroundOpacity=0)

    def giveBack(self) -> None:
        self.earlier.allow(None)
        self._unfilled.clear()
        for borrowed in (self._hidden, self.nodes, self.views):
            borrowed.giveBack()

    def _showImages(self, inputs: Inputs) -> None:
        for view in Views.sliceViews(self.scene):
            Views.rememberPlace(view, self.views)
        beside = self._arrangePhases(inputs) if inputs.otherPhases else {}
        for view in Views.sliceViews(self.scene):
            Views.showAlone(view, beside.get(view, inputs.volume), self.views)

    def _arrangePhases(self, inputs: Inputs) -> dict[slicer.vtkMRMLSliceNode, slicer.vtkMRMLVolumeNode]:
        """Side by side in the order of time, and linked: they scroll, pan and zoom together."""
        byPhase = dict([(inputs.phase, inputs.volume), *inputs.otherPhases.items()])
        phases = [phase for phase in PHASE_LABELS if phase in byPhase][: max(PHASE_LAYOUTS)]
        arrangement, names = PHASE_LAYOUTS[len(phases)]
        self.views.set(self.scene.GetFirstNodeByClass("vtkMRMLLayoutNode"), ViewArrangement=arrangement)
        beside = {}
        for name, phase in zip(names, phases, strict=True):
            view = self.scene.GetSingletonNode(name, "vtkMRMLSliceNode")
            Views.rememberPlace(view, self.views)
            view.SetOrientationToAxial()
            self.views.set(view, LayoutLabel=PHASE_LABELS[phase])
            self.views.set(Views.layersOf(view), LinkedControl=True, HotLinkedControl=True)
            beside[view] = byPhase[phase]
        return beside
