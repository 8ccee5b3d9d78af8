"""The document as it is written. A click on a passage opens it for rewording."""

from functools import partial

import qt
from slicer.i18n import tr as _

from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.document.drafting import Entry, entries, free_text_key
from vst_annotator.reports.document.model import Document
from vst_annotator.reports.report import Report
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.DocumentView import documentHtml
from VSTAnnotatorLib.Panel.Section import Section

LEAST_LINES = 4


class ReportTab(Section):
    def __init__(self, controller: Controller, tabs: qt.QTabWidget) -> None:
        super().__init__(controller)
        self._tabs = tabs
        self._report: Report | None = None  # As it was last composed.
        self._document: Document | None = None
        self._entries: list[Entry] = []
        self._key, self._html = "", ""  # Of the passage in the editor, and of the view.
        self._session = controller.session

        self.view = qt.QTextBrowser()
        self.view.objectName, self.view.openLinks = "document", False
        self.view.connect("anchorClicked(QUrl)", self._onClick)
        controller.keys.workIn(self.view)
        self.hint = Widgets.label()
        self.hint.objectName = "passageHint"
        self.editor = qt.QPlainTextEdit()
        self.editor.objectName, self.editor.tabChangesFocus = "passage", True
        for box in (self.view, self.editor):
            box.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
            box.minimumHeight = LEAST_LINES * box.fontMetrics().lineSpacing()
        may = controller.why.noDecision
        self.keep = self.button("keepWords", _("Keep my words"), self._keep, may)
        tip = _("Go back to the words that the findings give.")
        self.discard = self.button("discardWords", _("Discard my words"), self._discard, may, tip=tip)
        done = self.button("closePassage", _("Done"), self._close)
        self._editing = Widgets.column(self.editor, Widgets.row(self.keep, self.discard, done))
        self._editing.layout().setStretch(0, 1)
        self.add(self.view, stretch=3)
        self.add(self.hint)
        self.add(self._editing, stretch=2)

        tabs.connect("currentChanged(int)", lambda _index: self.refresh())
        # What was typed is stored as the editor is left, and before any action, such as signing.
        controller.beforeActions.append(self._store)
        controller.keys.onLeaving(self.editor, self._onLeaving)

    @property
    def _entry(self) -> Entry | None:
        return next((entry for entry in self._entries if entry.draft.key == self._key), None)

    @property
    def _isModified(self) -> bool:
        return bool(self._key) and self.editor.document().modified

    def refresh(self) -> None:
        """Nothing is composed while another tab is in view, so reading the terms is no slower."""
        controller = self.controller
        if controller.session is not self._session:
            self._session, self._key = controller.session, ""
        if not controller.hasReport or self._tabs.currentWidget() != self.widget:
            return
        hidden = controller.why.hidden()
        if not hidden and controller.report is not self._report:
            self._compose(controller.report)
        entry = None if hidden else self._entry
        self._show(hidden)
        self._editing.visible = bool(entry) or (self._isModified and not hidden)
        self.editor.readOnly = bool(controller.why.noDecision())
        self.keep.visible = bool(entry and entry.out_of_date)
        self.discard.visible = bool(entry and entry.rewording)
        self.hint.text = hidden or controller.why.noDecision() or _hint(entry)
        super().refresh()

    def _compose(self, report: Report) -> None:
        self._report, self._entries = report, [] if report.signature else entries(report)
        self._document = compose(report, self._entries)
        if not self._isModified:
            self._load()

    def _show(self, hidden: str) -> None:
        html = ""
        if self._document and self._report and not hidden:
            ink = self.view.palette.color(qt.QPalette.Text).name()
            html = documentHtml(self._document, self._entries, bool(self._report.readers), self._key, ink)
        if html != self._html:
            self._html, bar = html, self.view.verticalScrollBar()
            position = bar.value
            self.view.setHtml(html)
            bar.value = position

    def _load(self) -> None:
        entry = self._entry
        text = entry.rewording.text if entry and entry.rewording else entry.drafted if entry else ""
        if text != self.editor.plainText:
            self.editor.plainText = text
        self.editor.document().modified = False

    def _onClick(self, link: qt.QUrl) -> None:
        entry = self._entries[int(link.toString())]
        self.act(partial(self._open, entry), self.controller.why.noDecision)
        if self._key:
            self.view.scrollToAnchor(f"passage{link.toString()}")  # The editor has taken half of the view.
            self.editor.setFocus()

    def _open(self, entry: Entry) -> None:
        self._key, lesions = entry.draft.key, entry.draft.lesions
        self._load()
        if len(lesions) == 1:
            self.controller.select(lesions[0].id)

    def _onLeaving(self) -> None:
        if self._isModified:
            self.controller.attempt(self._store)

    def _store(self) -> None:
        """After a refusal the text stays in the editor, to be corrected."""
        if self._isModified and self.controller.hasReport:
            self.editor.document().modified = False
            self._write(self.editor.plainText)

    def _write(self, text: str) -> None:
        """Words whose passage is gone, as their lesion is, become their section's free text."""
        reading, entry = self.controller.reading, self._entry
        if entry and not entry.is_free_text and not entry.draft.words:
            free = free_text_key(entry.draft.section)
            earlier = next((one.text for one in reading.report.rewordings if one.key == free), "")
            reading.reword(free, f"{earlier}\n{text}")
            reading.restore(self._key)
            self._key = free
        else:
            reading.reword(self._key, text)

    def _keep(self) -> None:
        self._write(self.editor.plainText)
        self._close()

    def _discard(self) -> None:
        self.controller.reading.restore(self._key)
        self._close()

    def _close(self) -> None:
        self._key = ""
        self.view.setFocus()


def _hint(entry: Entry | None) -> str:
    if not entry:
        return _("Click a passage to reword it.")
    if entry.out_of_date:
        return _("You wrote this before the findings changed. It is not in the report now.")
    return (
        _("Your own text for this section.")
        if entry.is_free_text
        else _("Reword the passage. Without any text, it is left out.")
    )
