"""A reader's list of cases from a table. Each case replaces the one before it in the scene."""

from dataclasses import replace
from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.case.case import Case
from vst_annotator.io.tables import csv_files
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.report import Report
from vst_annotator.review.worklist import CaseStatus, Item, Worklist
from VSTAnnotatorLib import Desktop, Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section
from VSTAnnotatorLib.Scene import Drawing, Opening, ReportNodes
from VSTAnnotatorLib.Scene.Inputs import Inputs


class WorklistSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.worklist: Worklist | None = None
        self._states: dict[Item, CaseStatus] = {}
        self._item: Item | None = None
        self._loaded: Inputs | None = None
        self.folder = Dialogs.FolderField(
            "worklistFolder", _("The folder for the readers' reports"), controller.refresh
        )
        self.roles = qt.QLineEdit()
        self.roles.objectName = "worklistRoles"
        self.roles.placeholderText = _("If the masks have no names: liver=1, lesion=2")
        start = self.button(
            "openWorklist", _("Open a table…"), self._open, self._whyNoReader, self.folder.whyEmpty
        )
        self.setUp = Widgets.column(
            Widgets.form((_("Reports:"), self.folder.widget), (_("Roles:"), self.roles)), start
        )
        self.cases = Widgets.comboBox(
            "worklistCases", lambda index: self.act(partial(self._load, list(self._states)[index]))
        )
        following = self.button(
            "nextCase", _("Next case"), self._next, tip=_("The next case that is not signed.")
        )
        close = self.button("closeWorklist", _("Close"), self._close, tip=_("Your work is saved already."))
        self.inUse = Widgets.row(self.cases, following, close, stretch=0)
        self.add(self.setUp)
        self.widget.layout().addStretch(1)

    def refresh(self) -> None:
        controller = self.controller
        self.setUp.enabled, self.inUse.visible = not self.worklist, bool(self.worklist)
        self.setUp.toolTip = controller.why.inWorklist()
        if self._item and controller.hasReport and controller.report.case_id == self._item.case_id:
            report = controller.report
            self._states[self._item] = (
                CaseStatus.SIGNED
                if report.signature
                else CaseStatus.STARTED
                if report.readers
                else CaseStatus.NEW
            )
            self.cases.setItemText(list(self._states).index(self._item), self._title(self._item))
        self.cases.currentIndex = list(self._states).index(self._item) if self._item else -1
        super().refresh()

    def _open(self) -> None:
        if not (table := Dialogs.openFile(self.widget, _("Worklist"), csv_files.SUFFIXES)):
            return
        roles = [role.strip() for role in self.roles.text.split(",") if role.strip()]
        inputs = self.controller.inputs
        organ = load_pack(inputs.pack).organ
        make = partial(Worklist, table, self.folder.path, self.controller.reader, roles, inputs.split, organ)

        def work() -> tuple[Worklist, dict[Item, CaseStatus], Item | None]:
            worklist = make()
            return worklist, {item: worklist.state(item) for item in worklist.items}, worklist.next_item()

        self.controller.sideJob.run(_("Reading the table"), work, lambda result: self._start(*result))

    def _start(self, worklist: Worklist, states: dict[Item, CaseStatus], first: Item | None) -> None:
        self.worklist, self._states, self.controller.inWorklist = worklist, states, True
        self.cases.clear()
        self.cases.addItems([self._title(item) for item in states])
        self._load(first)

    def _next(self) -> None:
        items = list(self._states)
        start = items.index(self._item) + 1 if self._item else 0
        self._load(
            next(
                (
                    item
                    for item in items[start:] + items[:start]
                    if self._states[item] is not CaseStatus.SIGNED
                ),
                None,
            )
        )

    def _load(self, item: Item | None) -> None:
        if not (item and (worklist := self.worklist)):
            self.controller.notice.tell(_("Every case of the worklist is signed."))
            return
        self._unload()
        self._item = item
        self.controller.sideJob.run(
            _("Loading the case"),
            lambda: (worklist.read_case(item), worklist.report(item)),
            lambda result: self._show(worklist, item, *result),
        )

    def _show(self, worklist: Worklist, item: Item, case: Case, report: Report | None) -> None:
        # The reader's corrections of the outlines are in their report, and never in the study's masks.
        lesions = Drawing.lesionsOf(report) if report else case.lesions
        self._loaded = Drawing.addCase(Desktop.scene(), case, item.case_id, lesions)
        inputs = replace(
            self._loaded,
            pack=self.controller.inputs.pack,
            caseId=item.case_id,
            dicomFiles=case.image.dicom_files,
        )
        if report:
            inputs = Opening.inputsFor(report, inputs)
        self.controller.open(inputs, report, worklist.autosave(item))

    def _unload(self) -> None:
        """The next reader at this computer must not find this one's report in the scene."""
        controller, loaded = self.controller, self._loaded
        controller.choose(Inputs(None, pack=controller.inputs.pack, split=controller.inputs.split))
        self._item = self._loaded = None
        if loaded:
            reports = ReportNodes.reportNodesOf(loaded.volume) if loaded.volume.GetScene() else []
            for node in (*reports, *loaded.nodes):
                Drawing.remove(node)

    def _close(self) -> None:
        self._unload()
        self.worklist, self._states, self.controller.inWorklist = None, {}, False

    def _title(self, item: Item) -> str:
        words = {CaseStatus.NEW: _("new"), CaseStatus.STARTED: _("started"), CaseStatus.SIGNED: _("✓ signed")}
        return f"{item.case_id}  ·  {words[self._states[item]]}"

    def _whyNoReader(self) -> str:
        return "" if self.controller.reader else _("Enter the reader's name first: each reader has a folder.")
