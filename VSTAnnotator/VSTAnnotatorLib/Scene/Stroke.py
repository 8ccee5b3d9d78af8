"""One click or one drag in a slice view, by which a reader points a lesion out."""

import math

import numpy as np
import slicer

from VSTAnnotatorLib.Scene import Axes, Drawing, Views

MOST_PIXELS_MOVED = 3  # Any more is a drag.


class Stroke:
    """It begins with the press of the button. Once the mouse moves, a line shows its length."""

    def __init__(self, view: slicer.vtkMRMLSliceNode, pixel: tuple[int, int]) -> None:
        self._view, self._pressedAt = view, pixel
        self._start = Views.pointAt(view, *pixel)
        self._line: slicer.vtkMRMLMarkupsLineNode | None = None

    def moveTo(self, pixel: tuple[int, int]) -> None:
        points = self._points(pixel)
        if len(points) == 2 and not self._line:
            self._line = Axes.addLine(self._view.GetScene(), "Long axis", Axes.COLOURS["long"])
            self._line.GetDisplayNode().SetPropertiesLabelVisibility(True)
        if self._line:
            Axes.setEnds(self._line, points[[0, -1]])

    def finish(self, pixel: tuple[int, int]) -> np.ndarray:
        """The point that was clicked, or the two ends of the drag, in LPS."""
        self.cancel()
        return self._points(pixel)

    def cancel(self) -> None:
        Drawing.remove(self._line)
        self._line = None

    def _points(self, pixel: tuple[int, int]) -> np.ndarray:
        if math.dist(pixel, self._pressedAt) <= MOST_PIXELS_MOVED:
            return self._start[None]
        return np.stack([self._start, Views.pointAt(self._view, *pixel)])
