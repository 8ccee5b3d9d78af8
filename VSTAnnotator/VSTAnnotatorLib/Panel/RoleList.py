"""Each segment's role, which the user can change."""

from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.case.case import Role
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Segments

ROLES = tuple(Role)


class RoleList(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._shown: list[tuple[str, str, Role | None]] = []
        self.tree = Widgets.tree("roles", [_("Segment"), _("Role")], 5)
        self.tree.selectionMode = qt.QAbstractItemView.ExtendedSelection
        self.tree.connect("itemSelectionChanged()", self._showRole)
        self.role = Widgets.comboBox("role", lambda index: self.act(partial(self._setRole, ROLES[index])))
        self.role.addItems([_title(role) for role in ROLES])
        self.add(self.tree, Widgets.form((_("Role of the selected:"), self.role)))
        self.tree.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self.tree.setFixedHeight(self.tree.minimumHeight)

    @property
    def areKnown(self) -> bool:
        return all(role for *_names, role in self._shown)

    def refresh(self) -> None:
        node = self.controller.inputs.segmentation
        self.widget.visible = bool(node)
        shown = (
            [(segment.id, segment.name, segment.role) for segment in Segments.withRoles(node)] if node else []
        )
        if shown == self._shown:
            return
        same = [each[0] for each in shown] == [each[0] for each in self._shown]
        if not same:
            self.tree.clear()
        self._shown = shown
        for index, (_id, name, role) in enumerate(shown):
            item = self.tree.topLevelItem(index) if same else Widgets.addItem(self.tree.invisibleRootItem())
            Widgets.setCells(
                item,
                [name, _title(role) if role else _("Choose a role")],
                None if role else Widgets.AMBER,
                name,
            )
        if shown and not same:
            first = next((index for index, each in enumerate(shown) if not each[2]), 0)
            self.tree.setCurrentItem(self.tree.topLevelItem(first))
        self._showRole()

    def _selected(self) -> list[tuple[str, str, Role | None]]:
        return [self._shown[self.tree.indexOfTopLevelItem(item)] for item in self.tree.selectedItems()]

    def _showRole(self) -> None:
        roles = {role for *_names, role in self._selected()}
        self.role.enabled = bool(roles)
        self.role.toolTip = "" if roles else _("Select one or more segments above.")
        self.role.currentIndex = ROLES.index(role) if len(roles) == 1 and (role := roles.pop()) else -1

    def _setRole(self, role: Role) -> None:
        for segmentId, *_rest in self._selected():
            Segments.setRole(self.controller.inputs.segmentation, segmentId, role)


def _title(role: Role) -> str:
    return role.replace("segment_", "Couinaud segment ").replace("_", " ").capitalize()
