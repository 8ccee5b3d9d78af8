"""Clicks and drags in the slice views, while the reader is adding lesions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import qt
import slicer

from VSTAnnotatorLib.Desktop.Clicks import AHEAD_OF_SLICER, isPlainClick
from VSTAnnotatorLib.Scene.Stroke import Stroke


class Strokes:
    """`onStroke` gets the slice view's node, and the point or the two ends in LPS."""

    def __init__(self, onStroke: Callable[[slicer.vtkMRMLSliceNode, np.ndarray], None]) -> None:
        self._onStroke = onStroke
        self._observed: dict[Any, tuple[Any, list[int]]] = {}  # By interactor: its view and our observers.
        self._stroke: Stroke | None = None

    def listen(self) -> None:
        """In each slice view that there is now. A change of layout may add more."""
        layout = slicer.app.layoutManager()
        for name in layout.sliceViewNames():
            view = layout.sliceWidget(name).sliceView()
            interactor, node = view.interactor(), view.mrmlSliceNode()
            if interactor not in self._observed:
                handlers = {
                    "LeftButtonPressEvent": partial(self._press, node),
                    "MouseMoveEvent": self._move,
                    "LeftButtonReleaseEvent": partial(self._release, node),
                }
                tags = [interactor.AddObserver(*handler, AHEAD_OF_SLICER) for handler in handlers.items()]
                self._observed[interactor] = view, tags
                _setCursor(view, qt.Qt.CrossCursor)

    def stop(self) -> None:
        self._cancel()
        while self._observed:
            interactor, (view, tags) = self._observed.popitem()
            _setCursor(view, qt.Qt.ArrowCursor)
            for tag in tags:
                interactor.RemoveObserver(tag)

    def _press(self, view: slicer.vtkMRMLSliceNode, interactor: Any, _event: str) -> None:
        self._cancel()
        modes = slicer.mrmlScene.GetNodeByID("vtkMRMLInteractionNodeSingleton")
        adjustsWindow = modes.GetCurrentInteractionMode() == modes.AdjustWindowLevel
        if isPlainClick(interactor) and not adjustsWindow:
            self._stroke = Stroke(view, interactor.GetEventPosition())

    def _move(self, interactor: Any, _event: str) -> None:
        if self._stroke:
            self._stroke.moveTo(interactor.GetEventPosition())

    def _release(self, view: slicer.vtkMRMLSliceNode, interactor: Any, _event: str) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke:
            self._onStroke(view, stroke.finish(interactor.GetEventPosition()))

    def _cancel(self) -> None:
        if self._stroke:
            self._stroke.cancel()
        self._stroke = None


def _setCursor(view: Any, shape: Any) -> None:
    """Slicer goes back to the default cursor whenever the mouse leaves a markup, so both are set."""
    view.setDefaultViewCursor(qt.QCursor(shape))
    view.setViewCursor(qt.QCursor(shape))
