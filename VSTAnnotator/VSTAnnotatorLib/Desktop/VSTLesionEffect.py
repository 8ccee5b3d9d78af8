"""A Segment Editor effect: one click or one drag adds a liver lesion to the selected segment.

Slicer loads this file when it starts, so the engine is imported only when the effect is used.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
import vtk
from SegmentEditorEffects import AbstractScriptedSegmentEditorEffect
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop, Installation

if TYPE_CHECKING:
    import numpy as np

    from VSTAnnotatorLib.Scene.Outliner import Outliner
    from VSTAnnotatorLib.Scene.Stroke import Stroke


class VSTLesionEffect(AbstractScriptedSegmentEditorEffect):
    def __init__(self, scriptedEffect: Any) -> None:
        scriptedEffect.name = "Liver lesion"  # Scripts find it by this, so it is not translated.
        scriptedEffect.title = _("Liver lesion")
        super().__init__(scriptedEffect)
        self._outliner: Outliner | None = None
        self._stroke: Stroke | None = None

    def clone(self) -> Any:
        return newEffect()

    def icon(self) -> qt.QIcon:
        return qt.QIcon(str(Installation.MODULE_FOLDER / "Resources" / "Icons" / "VSTAnnotator.png"))

    def helpText(self) -> str:
        return "<html>" + _("Click a liver lesion on CT, or drag along its long axis, to outline it in 3D.")

    def setupOptionsFrame(self) -> None:
        self.message = qt.QLabel()
        self.message.wordWrap, self.message.textFormat = True, qt.Qt.PlainText
        self.scriptedEffect.addOptionsWidget(self.message)

    def activate(self) -> None:
        self.message.text = ""
        try:
            Installation.ensure()
        except Installation.InstallationError as error:
            self.message.text = str(error)
            return
        from VSTAnnotatorLib.Scene.Outliner import Outliner

        self._outliner = Outliner()

    def deactivate(self) -> None:
        if self._stroke:
            self._stroke.cancel()
        self._outliner = self._stroke = None

    def processInteractionEvents(self, interactor: Any, event: int, view: Any) -> bool:
        """Returns whether the event is used up."""
        if not self._outliner or view.className() != "qMRMLSliceWidget":
            return False
        from VSTAnnotatorLib.Desktop.Clicks import isPlainClick
        from VSTAnnotatorLib.Scene.Stroke import Stroke

        pixel = interactor.GetEventPosition()
        if event == vtk.vtkCommand.LeftButtonPressEvent and isPlainClick(interactor):
            self._stroke = Stroke(view.mrmlSliceNode(), pixel)
        elif event == vtk.vtkCommand.MouseMoveEvent and self._stroke:
            self._stroke.moveTo(pixel)
        elif event == vtk.vtkCommand.LeftButtonReleaseEvent and self._stroke:
            stroke, self._stroke = self._stroke, None
            self._add(self._outliner, stroke.finish(pixel))
        else:
            return False
        return True

    def _add(self, outliner: Outliner, points: np.ndarray) -> None:
        from vst_annotator.errors import VSTError
        from VSTAnnotatorLib.Panel.Wording import inPanelTerms

        effect = self.scriptedEffect
        settings = effect.parameterSetNode()
        if not effect.confirmCurrentSegmentVisible():
            return
        try:
            with Desktop.waitCursor():
                labelmap, doubts = outliner.labelmap(
                    settings.GetSourceVolumeNode(), settings.GetSegmentationNode(), points
                )
        except VSTError as error:
            self.message.text = inPanelTerms(error)
            return
        self.message.text = " ".join(doubts)
        modifier = effect.defaultModifierLabelmap()
        slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
            labelmap, modifier, modifier
        )
        effect.saveStateForUndo()
        effect.modifySelectedSegmentByLabelmap(modifier, effect.ModificationModeAdd)


def newEffect() -> Any:
    import qSlicerSegmentationsEditorEffectsPythonQt as effects

    effect = effects.qSlicerSegmentEditorScriptedEffect(None)
    effect.setPythonSource(Path(__file__).as_posix())
    return effect
