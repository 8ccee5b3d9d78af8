"""A visit to Segment Editor, set up for correcting a lesion, with a way back."""

from collections.abc import Callable

import qt
import slicer
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Scene.Borrowed import Borrowed

MODULE = "SegmentEditor"


class EditorVisit:
    """`onEnd` is called when the user leaves Segment Editor, by any way."""

    def __init__(self, onEnd: Callable[[], None]) -> None:
        self.active = False
        self._onEnd = onEnd
        self._settings = Borrowed()
        self._back: qt.QPushButton | None = None

    def start(
        self, volume: slicer.vtkMRMLVolumeNode, segmentation: slicer.vtkMRMLSegmentationNode, segmentId: str
    ) -> None:
        self.active = True
        slicer.util.selectModule(MODULE)
        module = slicer.util.getModuleWidget(MODULE)
        editor = module.editor
        editor.setSegmentationNode(segmentation)
        editor.setSourceVolumeNode(volume)
        if segmentId:
            editor.setCurrentSegmentID(segmentId)
        # By default, whatever is painted is taken out of every other segment, such as the organ.
        settings = editor.mrmlSegmentEditorNode()
        self._settings.set(settings, OverwriteMode=settings.OverwriteNone)
        if not self._back:
            self._back = qt.QPushButton(_("◀ Back to the report"))
            self._back.objectName = "backToReport"
            self._back.connect("clicked()", Desktop.showPanel)
            module.layout.insertWidget(0, self._back)
        self._back.show()
        slicer.util.moduleSelector().connect("moduleSelected(QString)", self._onModule)

    def end(self) -> None:
        if self.active and self._back:
            self.active = False
            slicer.util.moduleSelector().disconnect("moduleSelected(QString)", self._onModule)
            self._settings.giveBack()
            self._back.hide()

    def _onModule(self, name: str) -> None:
        if name != MODULE:
            self.end()
            self._onEnd()
