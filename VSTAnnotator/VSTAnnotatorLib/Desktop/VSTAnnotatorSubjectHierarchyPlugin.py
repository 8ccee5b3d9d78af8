"""Reports in the Data module, and Annotate and Open in its context menu. Slicer requires these names."""

from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from VSTAnnotatorLib import REPORT_KEY, Desktop, Installation

ANNOTATABLE = ("vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode", "vtkMRMLSegmentationNode")
CONFIDENCE = 0.9  # Ahead of the plugin for any text node.


class VSTAnnotatorSubjectHierarchyPlugin:
    def __init__(self, plugin: Any) -> None:
        plugin.name = "VSTAnnotator"
        self._icon = qt.QIcon(str(Installation.MODULE_FOLDER / "Resources" / "Icons" / "VSTAnnotator.png"))
        self._handler = slicer.qSlicerSubjectHierarchyPluginHandler.instance()
        self._annotate = qt.QAction(_("Annotate lesions"), plugin)
        self._annotate.connect("triggered()", self._onAnnotate)
        self._open = qt.QAction(_("Open report"), plugin)
        self._open.connect("triggered()", lambda: self.editProperties(self._handler.currentItem()))
        self._handler.registerPlugin(plugin)

    def canAddNodeToSubjectHierarchy(self, node: slicer.vtkMRMLNode | None, parentItem: int = 0) -> float:
        return CONFIDENCE if node and node.GetAttribute(REPORT_KEY) else 0.0

    def canOwnSubjectHierarchyItem(self, item: int) -> float:
        return self.canAddNodeToSubjectHierarchy(self._nodeOf(item))

    def roleForPlugin(self) -> str:
        return _("Report")

    def icon(self, item: int) -> qt.QIcon:
        return self._icon

    def visibilityIcon(self, visible: int) -> qt.QIcon:
        return qt.QIcon()

    def editProperties(self, item: int) -> None:
        if panel := Desktop.showPanel():
            panel.openReport(self._nodeOf(item))

    def itemContextMenuActions(self) -> list[qt.QAction]:
        return [self._annotate, self._open]

    def showContextMenuActionsForItem(self, item: int) -> None:
        node = self._nodeOf(item)
        self._annotate.visible = bool(node and node.GetClassName() in ANNOTATABLE)
        self._open.visible = bool(self.canOwnSubjectHierarchyItem(item))

    def _onAnnotate(self) -> None:
        node = self._nodeOf(self._handler.currentItem())
        if panel := Desktop.showPanel():
            panel.annotate(node)

    def _nodeOf(self, item: int) -> slicer.vtkMRMLNode | None:
        hierarchy = self._handler.subjectHierarchyNode()
        return hierarchy.GetItemDataNode(item) if hierarchy and item else None
