"""Plain clicks in the slice and 3D views. Slicer handles each of them too, as it always does."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import slicer
import vtk

from VSTAnnotatorLib.Scene import Geometry, Views
from VSTAnnotatorLib.Scene.Stroke import MOST_PIXELS_MOVED

AHEAD_OF_SLICER = 1.0  # An observer's priority. Slicer's own observers may swallow the event.
RAY_STEP_MM = 1.0
MOST_RAY_STEPS = 5000


class Clicks:
    """`onClick` gets the positions under the mouse, in LPS and nearest first."""

    def __init__(self, onClick: Callable[[np.ndarray], None]) -> None:
        self._onClick = onClick
        self._observers: dict[vtk.vtkRenderWindowInteractor, list[int]] = {}
        self._pressedAt: tuple[int, int] | None = None

    def listen(self) -> None:
        """In each view that there is now. A change of layout may add more."""
        layout = slicer.app.layoutManager()
        for name in layout.sliceViewNames():
            view = layout.sliceWidget(name).sliceView()
            self._observe(view.interactor(), partial(_onSlice, view.mrmlSliceNode()))
        for index in range(layout.threeDViewCount):
            view = layout.threeDWidget(index).threeDView()
            self._observe(view.interactor(), partial(_alongRay, view.renderWindow()))

    def stop(self) -> None:
        while self._observers:
            interactor, tags = self._observers.popitem()
            for tag in tags:
                interactor.RemoveObserver(tag)

    def _observe(self, interactor: Any, under: Callable[[int, int], np.ndarray]) -> None:
        if interactor not in self._observers:
            self._observers[interactor] = [
                interactor.AddObserver("LeftButtonPressEvent", self._press, AHEAD_OF_SLICER),
                interactor.AddObserver(
                    "LeftButtonReleaseEvent", partial(self._release, under), AHEAD_OF_SLICER
                ),
            ]

    def _press(self, interactor: Any, _event: str) -> None:
        self._pressedAt = interactor.GetEventPosition() if isPlainClick(interactor) else None

    def _release(self, under: Callable[[int, int], np.ndarray], interactor: Any, _event: str) -> None:
        pressedAt, self._pressedAt = self._pressedAt, None
        if pressedAt and math.dist(pressedAt, interactor.GetEventPosition()) <= MOST_PIXELS_MOVED:
            self._onClick(under(*pressedAt))


def isPlainClick(interactor: Any) -> bool:
    """Whether a press means nothing to Slicer: no modifier key, and no markup to be placed or moved."""
    modes = slicer.mrmlScene.GetNodeByID("vtkMRMLInteractionNodeSingleton")
    modified = interactor.GetShiftKey() or interactor.GetControlKey() or interactor.GetAltKey()
    onHandle = any(
        display.GetActiveComponentType() not in (display.ComponentNone, display.ComponentLine)
        for display in Views.nodesOf(slicer.mrmlScene, "vtkMRMLMarkupsDisplayNode")
    )
    return modes.GetCurrentInteractionMode() != modes.Place and not (modified or onHandle)


def _onSlice(view: slicer.vtkMRMLSliceNode, x: int, y: int) -> np.ndarray:
    return np.empty((0, 3)) if Views.isAside(view) else Views.pointAt(view, x, y)[None]


def _alongRay(window: vtk.vtkRenderWindow, x: int, y: int) -> np.ndarray:
    """From the near to the far clipping plane."""
    renderer, ends = window.GetRenderers().GetFirstRenderer(), []
    for depth in (0, 1):
        renderer.SetDisplayPoint(x, y, depth)
        renderer.DisplayToWorld()
        *position, scale = renderer.GetWorldPoint()
        ends.append(np.divide(position, scale))
    near, far = ends
    steps = min(math.ceil(math.dist(near, far) / RAY_STEP_MM), MOST_RAY_STEPS)
    return Geometry.flipped(np.linspace(near, far, steps))
